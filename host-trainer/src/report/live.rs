//! A page that shows what a device sees, served to this PC alone.

use crate::base::error::{DeviceFault, Error, Result};
use crate::deliver::{Connection, Look, Seen};
use crate::model::Trained;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use std::io;
use std::net::{Ipv4Addr, TcpListener};
use tiny_http::{Header, Request, Response, Server};
use tinyvote_firmware::scan::PresenceState;
use tinyvote_firmware::{ClassId, Score, device};

const PAGE: &str = include_str!("live.html");
const SCRIPT: &str = include_str!("live.js");
const POLICY: &str =
    "default-src 'self'; img-src data:; style-src 'unsafe-inline'; frame-ancestors 'none'";

/// The server of a page with a device's live frames, boxes, scores and wake pin.
///
/// The page asks for each frame, so the device is left alone while nobody looks.
pub struct LivePage {
    server: Server,
    port: u16,
    /// The classes of the model with this ID, as far as the device tells them.
    classes: Option<(Option<u32>, Vec<String>)>,
}

impl LivePage {
    /// Listens on `port` of 127.0.0.1, or on a free one for 0.
    pub fn bind(port: u16) -> Result<Self> {
        let listen = || {
            let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
            Ok(Self {
                port: listener.local_addr()?.port(),
                server: Server::from_listener(listener, None).map_err(io::Error::other)?,
                classes: None,
            })
        };
        listen().map_err(|cause| DeviceFault::Page(port, cause).into())
    }

    /// Where a browser finds it.
    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}/", self.port)
    }

    /// Answers until `device` is lost or will show nothing. A failing camera is shown on the page.
    pub fn serve(mut self, device: &mut Connection) -> Result<()> {
        loop {
            let request = self
                .server
                .recv()
                .map_err(|cause| DeviceFault::Page(self.port, cause))?;
            let mut fatal = None;
            let (status, kind, body) = match request.url() {
                _ if !is_from_the_page(&request) => {
                    (403, "text/plain", "this page is for this PC alone".into())
                }
                "/" => (200, "text/html", PAGE.into()),
                "/live.js" => (200, "text/javascript", SCRIPT.into()),
                "/frame" => {
                    let value = self.frame(device).unwrap_or_else(|error| {
                        let value = json!({ "error": error.to_string() });
                        fatal = (!Self::may_pass(&error)).then_some(error);
                        value
                    });
                    (200, "application/json", value.to_string())
                }
                _ => (404, "text/plain", "there is no such page".into()),
            };
            let mut response = Response::from_data(body).with_status_code(status);
            for (name, value) in [
                ("Content-Type", &*format!("{kind}; charset=utf-8")),
                ("Content-Security-Policy", POLICY),
                ("X-Content-Type-Options", "nosniff"),
                ("Cache-Control", "no-store"),
            ] {
                response.add_header(Header::from_bytes(name, value).expect("it is ASCII"));
            }
            // A browser may have gone.
            let _ = request.respond(response);
            fatal.map_or(Ok(()), Err)?;
        }
    }

    /// Whether the next frame may well come, after `error` in the place of this one.
    pub fn may_pass(error: &Error) -> bool {
        use device::Error::{Camera, CameraFailed};
        matches!(
            error,
            Error::Device(
                DeviceFault::Refused {
                    reason: Camera(_) | CameraFailed,
                    ..
                } | DeviceFault::Overwritten(_)
            )
        )
    }

    fn frame(&mut self, device: &mut Connection) -> Result<Value> {
        let (
            Look {
                picture,
                outcome,
                boxes,
            },
            info,
        ) = (device.look(false)?, device.info()?);
        let (seen, state) = outcome.unzip();
        let id = info.status.active.map(|model| model.id);
        let mut label = |class: ClassId, score: Score| {
            format!(
                "{} {:.2}",
                self.class(device, id, class),
                score.to_num::<f64>()
            )
        };
        let boxes =
            Vec::from_iter(boxes.iter().map(
                |found| json!({ "rect": found.rect, "label": label(found.class, found.score) }),
            ));
        let text = match seen {
            Some(Seen::Boxes(1)) => "1 box".into(),
            Some(Seen::Boxes(count)) => format!("{count} boxes"),
            Some(Seen::Class(decision)) if decision.unsure => {
                format!("unsure: {}", label(decision.class, decision.score))
            }
            Some(Seen::Class(decision)) => label(decision.class, decision.score),
            Some(Seen::NoModel) => "the device holds no model".into(),
            Some(Seen::Refused(error)) => format!("the model cannot look: {error}"),
            Some(_) => {
                "not scanned: the exposure is settling, or the frame is blank or unchanged".into()
            }
            None => "this firmware shows its frames, but not what it finds".into(),
        };
        Ok(json!({
            "device": format!("{} on {}", info.board, device.name()),
            "model_id": id.map(|id| format!("{id:08x}")),
            "picture": format!("data:image/png;base64,{}", BASE64_STANDARD.encode(picture.png())),
            "size": picture.layout().size(),
            "boxes": boxes,
            "seen": text,
            "state": state,
            "wake": state.map(|state| state == PresenceState::Present),
        }))
    }

    /// The name of `class`, for which the model is downloaded once, or else its number.
    fn class(&mut self, device: &mut Connection, id: Option<u32>, class: ClassId) -> String {
        self.classes.take_if(|(known, _)| *known != id);
        let (_, names) = self.classes.get_or_insert_with(|| {
            let names = |held: Trained| held.model().classes().map(String::from).collect();
            (id, device.held().map_or(Vec::new(), names))
        });
        let name = names.get(usize::from(class.0)).cloned();
        name.unwrap_or_else(|| format!("class {}", class.0))
    }
}

/// Another site could give its own name to this address, or make a browser ask for frames.
fn is_from_the_page(request: &Request) -> bool {
    let header = |name: &'static str| {
        let found = request
            .headers()
            .iter()
            .find(|header| header.field.equiv(name));
        found.map(|header| header.value.as_str())
    };
    let host = header("Host").and_then(|host| host.split(':').next());
    let foreign = matches!(header("Sec-Fetch-Site"), Some("cross-site" | "same-site"));
    matches!(host, Some("127.0.0.1" | "localhost")) && (request.url() == "/" || !foreign)
}
