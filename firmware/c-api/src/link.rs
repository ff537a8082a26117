//! The device's side of the link, through callbacks.

use crate::events::tv_events;
use crate::pointer::{Opaque, Output, buffer, initialise, input, inputs, object_mut};
use crate::status::{status, tv_status};
use crate::store::tv_store;
use core::ffi::{CStr, c_char, c_void};
use embedded_io::{ErrorKind, ErrorType, Read, ReadReady, Write};
use tinyvote_firmware::device::{Board, Error, Link, Poll, Secret};
use tinyvote_firmware::{events::Queue, store::Store};

/// Answers the `tinyvote` command on a serial port.
#[repr(C)]
pub struct tv_link {
    opaque: [u64; 88],
}

impl Opaque for tv_link {
    type Inner = (Link<Port>, Application);
    const TAG: usize = 0x7476_4C49;
}

/// What the link asks of the application.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tv_board {
    /// What `tinyvote device info` shows, in UTF-8. It is not copied.
    pub name: *const c_char,
    /// Passed to the callbacks.
    pub context: *mut c_void,
    /// Returns the next byte that has arrived or, without waiting, -1. The port should buffer 256.
    pub read: Option<unsafe extern "C" fn(context: *mut c_void) -> i32>,
    /// Sends all of `bytes`, and returns whether it could.
    pub write:
        Option<unsafe extern "C" fn(context: *mut c_void, bytes: *const u8, size: usize) -> bool>,
    /// Whether to try the uploaded `file`, given what `tinyvote flash --signature` sent. With a key
    /// in the store, only a file whose signature holds gets here. With NULL and no key, whoever
    /// reaches the port may replace the model.
    pub approve: Option<
        unsafe extern "C" fn(
            context: *mut c_void,
            file: *const u8,
            file_size: usize,
            signature: *const u8,
            signature_size: usize,
        ) -> bool,
    >,
    /// Captures an upright grey frame into `grey`, sets its width and height, and returns whether it
    /// could. NULL if there is no camera.
    pub snapshot: Option<
        unsafe extern "C" fn(
            context: *mut c_void,
            grey: *mut u8,
            size: usize,
            width: *mut u16,
            height: *mut u16,
        ) -> bool,
    >,
}

/// What `tv_link_serve` did.
#[repr(u8)]
pub enum tv_served {
    /// No whole request had arrived.
    TV_SERVED_NOTHING = 0,
    /// Requests were answered, and the active model is the same.
    TV_SERVED_REQUESTS = 1,
    /// The active model, or what it has learnt, has changed: call `tv_store_model` again.
    TV_SERVED_NEW_MODEL = 2,
}

/// Listens through `board`, which is copied.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tv_link_init(link: *mut tv_link, board: *const tv_board) -> tv_status {
    status(|| unsafe {
        initialise(link, || {
            let &board = input(board)?;
            let (Some(read), Some(write), false) = (board.read, board.write, board.name.is_null())
            else {
                return Err(tv_status::TV_ERROR_NULL);
            };
            let (context, next) = (board.context, None);
            Ok((
                Link::new(Port {
                    context,
                    read,
                    write,
                    next,
                }),
                Application {
                    board,
                    sensors: (&[], core::ptr::null()),
                    snapshots: None,
                    downloads: None,
                    random: None,
                    events: core::ptr::null_mut(),
                    model_id: None,
                },
            ))
        })
    })
}

/// Gives things to whoever reaches the port, or to nobody. `snapshots` are frames, readings and the
/// whole work buffer, and `downloads` the model's file. A new link gives both to anybody if the
/// store has no key, and otherwise only to the key's owner: see `tv_link_random`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tv_link_allow(
    link: *mut tv_link,
    snapshots: bool,
    downloads: bool,
) -> tv_status {
    status(|| unsafe {
        let (_, application) = object_mut(link)?;
        (application.snapshots, application.downloads) = (Some(snapshots), Some(downloads));
        Ok(())
    })
}

/// Lets the owner of the store's key unlock the link, with `tinyvote --key`. `random` fills `bytes`
/// for the challenge, and returns whether it could; it gets the board's context. The bytes must be
/// beyond guessing, also just after a reset, so take them from a hardware generator.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tv_link_random(
    link: *mut tv_link,
    random: Option<unsafe extern "C" fn(context: *mut c_void, bytes: *mut u8, size: usize) -> bool>,
) -> tv_status {
    status(|| unsafe {
        object_mut(link)?.1.random = Some(random.ok_or(tv_status::TV_ERROR_NULL)?);
        Ok(())
    })
}

/// Lets `tinyvote capture` record `count` sensors. Neither array is copied: the link sends what
/// `readings` holds when it is asked. NaN is a missing reading, and the names are UTF-8.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tv_link_sensors(
    link: *mut tv_link,
    names: *const *const c_char,
    readings: *const f32,
    count: usize,
) -> tv_status {
    status(|| unsafe {
        let (names, _) = (inputs(names, count)?, inputs(readings, count)?);
        if names.iter().any(|name| name.is_null()) {
            return Err(tv_status::TV_ERROR_NULL);
        }
        object_mut(link)?.1.sensors = (names, readings);
        Ok(())
    })
}

/// Gives a host the events of `events`, which is not copied and must be for the store's model. They
/// carry no picture, so a locked link gives them too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tv_link_events(link: *mut tv_link, events: *mut tv_events) -> tv_status {
    status(|| unsafe {
        object_mut(link)?.1.events = input(events).map(|_| events)?;
        Ok(())
    })
}

/// Answers the requests that have arrived. `served` is set even after `TV_ERROR_PORT`.
///
/// A PC fills and reads `work` over several requests, so pass the same buffer each time, and leave
/// it alone until nothing has been served for a second. It holds a model's scratch, and also the
/// input for `--device` and the frame for a snapshot. A PC may read all of it, so start it zeroed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tv_link_serve(
    link: *mut tv_link,
    store: *mut tv_store,
    work: *mut u8,
    size: usize,
    served: *mut tv_served,
) -> tv_status {
    status(|| unsafe {
        let ((link, board), store) = (object_mut(link)?, object_mut(store)?);
        let (work, served) = (buffer(work, size)?, Output::new(served)?);
        let place = |file: &[u8]| file.as_ptr();
        let held = |it: &Store<_>| (it.active(), it.model_bytes().map(place), place(it.learnt()));
        let before = held(store);
        board.model_id = store.active().map(|it| it.id);
        let outcome = link.serve(store, work, board);
        served.set(match outcome {
            _ if before != held(store) => tv_served::TV_SERVED_NEW_MODEL,
            Ok(Poll::Idle) => tv_served::TV_SERVED_NOTHING,
            _ => tv_served::TV_SERVED_REQUESTS,
        })?;
        outcome.map(drop).map_err(|_| tv_status::TV_ERROR_PORT)
    })
}

/// All that the application has told a link.
pub struct Application {
    board: tv_board,
    /// The names, and as many readings.
    sensors: (&'static [*const c_char], *const f32),
    /// Whether anybody may have these, if the application has said.
    snapshots: Option<bool>,
    downloads: Option<bool>,
    random: Option<unsafe extern "C" fn(*mut c_void, *mut u8, usize) -> bool>,
    events: *mut tv_events,
    /// That of the store's active model.
    model_id: Option<u32>,
}

impl Application {
    fn allows(&self, secret: Secret) -> Option<bool> {
        match secret {
            Secret::Downloads => self.downloads,
            _ => self.snapshots,
        }
    }
}

/// `name` must be a C string that the application keeps.
unsafe fn text<'a>(name: *const c_char) -> &'a str {
    let name = unsafe { CStr::from_ptr(name) };
    name.to_str().unwrap_or("(the name is not UTF-8)")
}

impl Board for Application {
    fn name(&self) -> &str {
        // SAFETY: `tv_link_init` has checked that it is not null.
        unsafe { text(self.board.name) }
    }

    fn sample(&mut self, put: &mut dyn FnMut(&str, f32)) -> Result<(), Error> {
        let (names, readings) = self.sensors;
        for (index, &name) in names.iter().enumerate() {
            // SAFETY: `tv_link_sensors` has checked the pointers, and the application keeps both.
            unsafe { put(text(name), readings.add(index).read()) };
        }
        names.first().map(drop).ok_or(Error::NoSensors)
    }

    fn events(&mut self) -> Option<&mut Queue> {
        // SAFETY: it is null, or the application keeps it and is not using it.
        let stage = unsafe { object_mut(self.events) }.ok()?;
        Some(stage.queue(self.model_id))
    }

    fn withholds(&self, secret: Secret) -> bool {
        self.allows(secret) == Some(false)
    }

    fn shares(&self, secret: Secret) -> bool {
        self.allows(secret) == Some(true)
    }

    fn random(&mut self, bytes: &mut [u8]) -> bool {
        // SAFETY: it is the application's own function and context, and the bytes outlive the call.
        (self.random).is_some_and(|random| unsafe {
            random(self.board.context, bytes.as_mut_ptr(), bytes.len())
        })
    }

    fn approve(&mut self, file: &[u8], signature: &[u8]) -> Result<(), Error> {
        // SAFETY: it is the application's own function and context, and the bytes outlive the call.
        let approved = self.board.approve.is_none_or(|approve| unsafe {
            approve(
                self.board.context,
                file.as_ptr(),
                file.len(),
                signature.as_ptr(),
                signature.len(),
            )
        });
        approved.then_some(()).ok_or(Error::Vetoed)
    }

    fn snapshot(&mut self, work: &mut [u8]) -> Result<(u16, u16), Error> {
        let (snapshot, mut width, mut height) = (self.board.snapshot.ok_or(Error::NoCamera)?, 0, 0);
        // SAFETY: as above.
        let taken = unsafe {
            snapshot(
                self.board.context,
                work.as_mut_ptr(),
                work.len(),
                &mut width,
                &mut height,
            )
        };
        taken.then_some((width, height)).ok_or(Error::CameraFailed)
    }
}

/// The callbacks as a port.
pub struct Port {
    context: *mut c_void,
    read: unsafe extern "C" fn(*mut c_void) -> i32,
    write: unsafe extern "C" fn(*mut c_void, *const u8, usize) -> bool,
    /// The byte that `read_ready` found.
    next: Option<u8>,
}

impl ErrorType for Port {
    type Error = ErrorKind;
}

impl ReadReady for Port {
    fn read_ready(&mut self) -> Result<bool, ErrorKind> {
        // SAFETY: it is the application's own function and context.
        self.next = self
            .next
            .or_else(|| unsafe { (self.read)(self.context) }.try_into().ok());
        Ok(self.next.is_some())
    }
}

impl Read for Port {
    /// The link reads only after `read_ready`, so this never has to wait.
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, ErrorKind> {
        let Some(first) = buffer.first_mut() else {
            return Ok(0);
        };
        *first = self.next.take().ok_or(ErrorKind::TimedOut)?;
        Ok(1)
    }
}

impl Write for Port {
    fn write(&mut self, bytes: &[u8]) -> Result<usize, ErrorKind> {
        // SAFETY: as above, and the bytes outlive the call.
        let sent = unsafe { (self.write)(self.context, bytes.as_ptr(), bytes.len()) };
        sent.then_some(bytes.len()).ok_or(ErrorKind::Other)
    }

    fn flush(&mut self) -> Result<(), ErrorKind> {
        Ok(())
    }
}
