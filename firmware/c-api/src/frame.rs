//! A camera's buffer.

use crate::pointer::{buffer, input, inputs};
use crate::status::{Outcome, status, tv_status};
use tinyvote_firmware::scan::{Frame, Layout, PixelFormat, Turn};

/// How a pixel is stored. Zero is none of these: a wrong byte order looks like noise.
#[repr(u8)]
pub enum tv_pixel_format {
    /// One byte of brightness.
    TV_GREY = 1,
    /// RGB565 with the low byte, `gggbbbbb`, first.
    TV_RGB565_LE = 2,
    /// RGB565 with the high byte, `rrrrrggg`, first.
    TV_RGB565_BE = 3,
    /// YUV 4:2:2 with brightness in the even bytes.
    TV_YUYV = 4,
    /// YUV 4:2:2 with brightness in the odd bytes.
    TV_UYVY = 5,
    /// A byte each of red, green and blue.
    TV_RGB888 = 8,
}

/// A camera's buffer, and how the picture lies in it. The last three members may be left zero.
#[repr(C)]
pub struct tv_frame {
    /// The buffer.
    pub pixels: *const u8,
    /// Its size in bytes, which must agree with the rest.
    pub size: usize,
    /// The pixels in a stored row.
    pub width: u16,
    /// The stored rows.
    pub height: u16,
    /// A `tv_pixel_format`.
    pub format: u8,
    /// The clockwise quarter turns, from 0 to 3, that make the picture upright.
    pub turns: u8,
    /// Whether to swap left and right, after the turns.
    pub mirror: bool,
    /// The bytes from one row to the next, or 0 if there is no gap.
    pub stride: u32,
}

pub(crate) unsafe fn frame<'a>(frame: *const tv_frame) -> Outcome<Frame<'a>> {
    use {PixelFormat::*, tv_status::TV_ERROR_FRAME_LAYOUT as INVALID};
    let frame = unsafe { input(frame)? };
    let formats = [Grey, Rgb565Le, Rgb565Be, Yuyv, Uyvy];
    let format = match frame.format == tv_pixel_format::TV_RGB888 as u8 {
        true => Some(&Rgb888),
        false => formats.get(usize::from(frame.format).wrapping_sub(1)),
    };
    let turns = [Turn::None, Turn::Quarter, Turn::Half, Turn::ThreeQuarters];
    let mut layout = Layout::new(frame.width, frame.height, *format.ok_or(INVALID)?);
    layout.turn = *turns.get(usize::from(frame.turns)).ok_or(INVALID)?;
    layout.mirror = frame.mirror;
    if frame.stride != 0 {
        layout.stride = frame.stride;
    }
    Ok(Frame::new(
        unsafe { inputs(frame.pixels, frame.size)? },
        layout,
    )?)
}

/// Copies the upright picture into `grey`, a byte a pixel, exactly as a model sees it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tv_frame_to_grey(
    frame: *const tv_frame,
    grey: *mut u8,
    size: usize,
) -> tv_status {
    status(|| {
        let (frame, grey) = unsafe { (self::frame(frame)?, buffer(grey, size)?) };
        let (width, height) = frame.size();
        let grey = grey.get_mut(..usize::from(width) * usize::from(height));
        let rows = grey
            .ok_or(tv_status::TV_ERROR_BUFFER)?
            .chunks_mut(width.max(1).into());
        (0..)
            .zip(rows)
            .for_each(|(y, row)| frame.read_row(0, y, row));
        Ok(())
    })
}
