//! A camera that plays a file of raw grey frames, round and round.

use semihosting::experimental::env;
use semihosting::fs::File;
use semihosting::io::{Read, Seek};
use tinyvote_firmware::camera::{Camera, Error};

pub struct Replay {
    file: File,
    size: (u16, u16),
    /// Whether `tinyvote` started it.
    pub piped: bool,
    /// The nanoseconds from one frame to the next, if they are given.
    pub period_ns: Option<u64>,
}

impl Replay {
    #[inline(never)]
    pub fn from_arguments() -> Option<Self> {
        let line = env::args::<256>().ok()?;
        let mut words = (&line).map_while(Result::ok).peekable();
        let piped = words.next_if_eq(&"pipe").is_some();
        if piped {
            words.next();
        }
        let (name, mut path) = (words.next()?.as_bytes(), [0; 256]);
        path[..name.len()].copy_from_slice(name);
        let file = File::open(core::ffi::CStr::from_bytes_until_nul(&path).ok()?).ok()?;
        let size = (words.next()?.parse().ok()?, words.next()?.parse().ok()?);
        let period_ns = words.next().and_then(|word| word.parse().ok());
        Some(Self {
            file,
            size,
            piped,
            period_ns,
        })
    }
}

impl Camera for Replay {
    fn size(&self) -> (u16, u16) {
        self.size
    }

    fn capture(&mut self, grey: &mut [u8]) -> Result<(), Error> {
        let mut have = self.file.read(grey).map_err(|_| Error::Bus)?;
        if have == 0 {
            self.file.rewind().map_err(|_| Error::Bus)?;
            have = self.file.read(grey).map_err(|_| Error::Bus)?;
        }
        let (have, need) = (have as u32, grey.len() as u32);
        if have != need {
            return Err(Error::Length { have, need });
        }
        Ok(())
    }
}
