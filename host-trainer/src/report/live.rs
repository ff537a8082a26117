//! A page that shows what a device sees, served to this PC alone.

use crate::base::error::{DeviceFault, Error, Result};
use crate::deliver::{Connection, Look, Seen};
use crate::model::Trained;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use std::net::{Ipv4Addr, TcpListener};
use std::sync::mpsc;
use std::time::Duration;
use std::{io, mem, thread};
use tiny_http::{Header, Request, Response, Server};
use tinyvote_firmware::scan::{PresenceState, Rect};
use tinyvote_firmware::{ClassId, Decision, Model, Score, Task, device};

const PAGE: &str = include_str!("live.html");
const SCRIPT: &str = include_str!("live.js");
const POLICY: &str =
    "default-src 'self'; img-src data:; style-src 'unsafe-inline'; frame-ancestors 'none'";
const UNKNOWN_MODEL: &str = "the device keeps its model, which says what its answer means; name the model's file in the command";
/// How long the last reply, which says why the page ends, may take to reach a browser.
const FAREWELL: Duration = Duration::from_secs(1);
/// The page sends no body. The server would set aside memory for all that a request announces.
const LONGEST_BODY: usize = 1 << 20;

/// The server of a page with a device's live frames, boxes, scores and wake pin.
///
/// The page asks for each frame, so the device is left alone while nobody looks.
pub struct LivePage {
    server: Server,
    port: u16,
    /// The model with this ID, unless the device keeps it to itself.
    model: Option<(u32, Option<Trained>)>,
}

impl LivePage {
    /// Listens on `port` of 127.0.0.1, or on a free one for 0.
    pub fn bind(port: u16) -> Result<Self> {
        let listen = || {
            let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
            Ok(Self {
                port: listener.local_addr()?.port(),
                server: Server::from_listener(listener, None).map_err(io::Error::other)?,
                model: None,
            })
        };
        listen().map_err(|cause| DeviceFault::Page(port, cause).into())
    }

    /// Has it use this model, if the device holds it, and not download that.
    pub fn knowing(self, known: Option<&Trained>) -> Self {
        let model = known.map(|trained| (trained.model().id(), Some(trained.clone())));
        Self { model, ..self }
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
            if request.body_length() > Some(LONGEST_BODY) {
                mem::forget(request);
                continue;
            }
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
            // Answering waits for the client to finish its request and to read, which it may never do.
            let (done, answered) = mpsc::channel();
            let _ = thread::Builder::new().spawn(move || done.send(request.respond(response)));
            if let Some(error) = fatal {
                let _ = answered.recv_timeout(FAREWELL);
                return Err(error);
            }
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
                regions,
                tracks,
                counts,
                heat,
            },
            info,
        ) = (device.look(false)?, device.info()?);
        let (seen, state) = outcome.unzip();
        let id = info.status.active.map(|model| model.id);
        let model = self.held(device, id).map(Trained::model);
        let label = |class, score| scored(model.as_ref(), class, score);
        let mut boxes =
            Vec::from_iter(boxes.iter().map(
                |found| json!({ "rect": found.rect, "label": label(found.class, found.score) }),
            ));
        if let Some(Seen::Tracked(..)) = seen {
            let track = |(id, rect)| json!({ "rect": rect, "label": format!("#{id}") });
            boxes = tracks.into_iter().map(track).collect();
        }
        let places = counts
            .iter()
            .map(|it| json!({ "place": it.place, "label": it.to_string() }));
        let size = picture.layout().size();
        let tints = (heat.iter().flat_map(|heat| heat.tints(size)))
            .map(|(rect, tint)| json!({ "rect": rect, "tint": tint }));
        let worst = heat.iter().map(|heat| heat.map().worst(size));
        boxes.extend((worst.filter(|it| it.1 > 0)).map(|it| json!({ "rect": it.0, "label": "" })));
        let mut answers = Vec::new();
        for (region, decision) in model.iter().flat_map(Model::regions).zip(&regions) {
            let label = format!("{}: {}", region.name(), answer(model.as_ref(), decision));
            // Neighbours are close, and longer labels would hide each other.
            boxes.push(json!({ "rect": Rect::from(&region), "label": region.name() }));
            answers.push(label);
        }
        let text = match seen {
            Some(Seen::Regions(_)) if model.is_none() => UNKNOWN_MODEL.into(),
            Some(Seen::Regions(_)) => answers.join("; "),
            Some(Seen::Boxes(1) | Seen::Tracked(1, _)) => "1 box".into(),
            Some(Seen::Boxes(count) | Seen::Tracked(count, _)) => format!("{count} boxes"),
            Some(Seen::Class(decision) | Seen::Mapped(decision, _)) => {
                answer(model.as_ref(), &decision)
            }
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
            "size": size,
            "map": Vec::from_iter(tints),
            "boxes": boxes,
            "places": Vec::from_iter(places),
            "seen": text,
            "state": state,
            "wake": state.map(|state| state == PresenceState::Present),
        }))
    }

    /// The model with this `id`, which is downloaded once.
    fn held(&mut self, device: &mut Connection, id: Option<u32>) -> Option<&Trained> {
        let id = id?;
        self.model.take_if(|(known, _)| *known != id);
        let (_, model) = self.model.get_or_insert_with(|| (id, device.held().ok()));
        model.as_ref()
    }
}

/// The name of `class`, or else its number, and `score`.
fn scored(model: Option<&Model<'_>>, class: ClassId, score: Score) -> String {
    let score = score.to_num::<f64>();
    match model.and_then(|model| model.class_name(class)) {
        Some(name) => format!("{name} {score:.2}"),
        None => format!("class {} {score:.2}", class.0),
    }
}

/// What `decision` says, in the terms of the model's task.
fn answer(model: Option<&Model<'_>>, decision: &Decision) -> String {
    let Some(model) = model else {
        return UNKNOWN_MODEL.into();
    };
    if let Some(value) = model.value(decision) {
        // A score has about five digits.
        let rounded: f32 = format!("{value:.4e}").parse().unwrap_or(value);
        return format!("{}: {rounded}", model.label());
    }
    if model.task() == Task::Outputs {
        return "this model only gives its outputs".into();
    }
    let (distance, last) = (decision.score.to_num::<f64>(), model.classes().count() - 1);
    match (model.task(), usize::from(decision.class.0)) {
        (Task::Novelty, class) if class == last => {
            format!("novel: {distance:.2} past the threshold")
        }
        (Task::Novelty, _) if last == 1 => {
            format!("ordinary: {distance:.2} short of the threshold")
        }
        _ if decision.unsure => format!(
            "unsure: {}",
            scored(Some(model), decision.class, decision.score)
        ),
        _ => scored(Some(model), decision.class, decision.score),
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
