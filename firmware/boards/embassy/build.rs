//! Turns the environment's settings into constants. `docs/boards.md` lists them.

use std::{env, fs, path::Path, process::exit};

fn setting(name: &str) -> Option<String> {
    println!("cargo::rerun-if-env-changed={name}");
    env::var_os(name).map(|value| value.to_string_lossy().into())
}

fn number(name: &str) -> Result<u32, String> {
    let value = setting(name).map_or(Ok(0), |text| text.parse());
    value.map_err(|_| format!("{name} must be a whole number"))
}

/// The expression for the store's `Trust`.
#[cfg(feature = "signed")]
fn trust(key: Option<String>, oldest: u32) -> Result<String, String> {
    let path = key.filter(|path| Path::new(path).is_absolute());
    let path = path.ok_or("set TINYVOTE_PUBLIC_KEY to the whole path of a KEY.pub")?;
    println!("cargo::rerun-if-changed={path}");
    let text = fs::read_to_string(&path).map_err(|cause| format!("cannot read {path}: {cause}"))?;
    let key = ed25519_compact::PublicKey::from_pem(&text).ok();
    let key = key.filter(|key| key.validate().is_ok());
    let key = key.ok_or(format!("{path} is not an Ed25519 public key"))?;
    Ok(format!("Some(Trust::new({:?}, {oldest}))", *key))
}

#[cfg(not(feature = "signed"))]
fn trust(key: Option<String>, oldest: u32) -> Result<String, String> {
    match (key, oldest) {
        (None, 0) => Ok("None".into()),
        _ => Err("a key and a release number need `--features signed`".into()),
    }
}

fn constants() -> Result<String, String> {
    let trust = trust(
        setting("TINYVOTE_PUBLIC_KEY"),
        number("TINYVOTE_OLDEST_RELEASE")?,
    )?;
    let names = setting("TINYVOTE_WITHHOLD");
    let withheld = names
        .iter()
        .flat_map(|names| names.split_terminator(','))
        .map(|name| match name.trim() {
            "snapshots" => Ok("Secret::Snapshots,"),
            "downloads" => Ok("Secret::Downloads,"),
            _ => Err("TINYVOTE_WITHHOLD takes snapshots, downloads, or both with a comma"),
        });
    Ok(format!(
        "/// The key that models must be signed with.
        pub const TRUST: Option<Trust> = {trust};
        /// What is kept from the link.
        pub const WITHHELD: &[Secret] = &[{}];
        /// How long a camera dozes when it sees nothing.
        pub const DOZE_MS: u32 = {};",
        withheld.collect::<Result<String, _>>()?,
        number("TINYVOTE_DOZE_MS")?,
    ))
}

fn main() {
    let constants = constants().unwrap_or_else(|why| {
        eprintln!("{why}");
        exit(1)
    });
    let out = env::var_os("OUT_DIR").unwrap();
    fs::write(Path::new(&out).join("settings.rs"), constants).unwrap();
}
