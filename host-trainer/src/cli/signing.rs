//! `keygen`, `sign` and `verify`.

use super::terminal::{hex, note, report};
use crate::base::{file::check_destination, text::shown};
use crate::model::{PublicKey, SecretKey, Trained};
use anyhow::Result;
use serde_json::json;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Keygen {
    /// The secret key's file; the public key goes to KEY.pub. Neither may exist
    #[arg(short, long, value_name = "KEY")]
    output: PathBuf,
    /// Report as JSON
    #[arg(long)]
    json: bool,
}

impl Keygen {
    pub fn run(self) -> Result<()> {
        let key = SecretKey::create(&self.output)?.public();
        let text = format!(
            "wrote {}, which signs models: keep it secret, and keep a copy\nwrote {}, which devices check them with\n{}",
            shown(&self.output),
            shown(&SecretKey::public_path(&self.output)),
            for_firmware(&key),
        );
        report(self.json, &json!({ "public_key": key.0 }), text)
    }
}

#[derive(clap::Args)]
pub struct Sign {
    /// A .tvm file, or "face"
    model: PathBuf,
    /// The secret key, from `keygen` or OpenSSL
    #[arg(long, value_name = "KEY")]
    key: PathBuf,
    /// Its number: a device that has kept a model refuses any with a lower one
    #[arg(long, value_name = "N", default_value_t = 0)]
    release: u32,
    /// The model file to write; it may be MODEL itself
    #[arg(short, long, value_name = "SIGNED")]
    output: PathBuf,
    /// Report as JSON
    #[arg(long)]
    json: bool,
}

impl Sign {
    pub fn run(self) -> Result<()> {
        let keys = [self.key.clone(), SecretKey::public_path(&self.key)];
        check_destination(&self.output, &keys)?;
        let key = SecretKey::load(&self.key)?;
        let trained = Trained::load(&self.model)?;
        let signed = key.sign(&trained, self.release)?;
        if let Some(was) = trained.model().release().filter(|&was| was > self.release) {
            note(format_args!(
                "it was release {was}, and a device that has kept that refuses a lower --release"
            ));
        }
        signed.write(&self.output)?;
        let (id, size, release) = (hex(signed.model().id()), signed.bytes().len(), self.release);
        let text = format!(
            "wrote {}: model {id} ({size} bytes), signed as release {release}",
            shown(&self.output)
        );
        let value = json!({ "model_id": id, "model_bytes": size, "release": release });
        report(self.json, &value, text)
    }
}

#[derive(clap::Args)]
pub struct Verify {
    /// A signed .tvm file
    model: PathBuf,
    /// The public key
    #[arg(long, value_name = "KEY.pub")]
    public_key: PathBuf,
    /// Report as JSON
    #[arg(long)]
    json: bool,
}

impl Verify {
    pub fn run(self) -> Result<()> {
        let (key, trained) = (
            PublicKey::load(&self.public_key)?,
            Trained::load(&self.model)?,
        );
        let (release, id) = (key.verify(&trained)?, hex(trained.model().id()));
        let text = format!(
            "model {id} is release {release}, signed with this key\n{}",
            for_firmware(&key)
        );
        let value = json!({ "model_id": id, "release": release, "public_key": key.0 });
        report(self.json, &value, text)
    }
}

pub fn for_firmware(key: &PublicKey) -> String {
    format!("the public key's bytes, for firmware: {key}")
}
