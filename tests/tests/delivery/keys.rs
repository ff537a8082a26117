//! `keygen`, `sign` and `verify`, OpenSSL's keys, and a simulator that has a key.

use super::models::small;
use std::process::Command;
use tinyvote_tests::{Shell, shell};

fn openssl(shell: &Shell, line: &str) -> Vec<u8> {
    let mut command = Command::new("openssl");
    let output = command
        .args(line.split(' '))
        .current_dir(shell.path(""))
        .output()
        .unwrap();
    assert!(output.status.success(), "{line}: {output:?}");
    output.stdout
}

fn with_key() -> Shell {
    let shell = shell!();
    shell.write("m.tvm", small(1).bytes());
    shell.ok("keygen -o k");
    shell
}

#[test]
fn openssl_reads_our_keys_and_signatures_and_we_read_its_keys() {
    let shell = with_key();
    assert_eq!(openssl(&shell, "pkey -in k -pubout"), shell.read("k.pub"));
    shell.ok("sign m.tvm --key k --release 3 -o s.tvm");
    let file = shell.read("s.tvm");
    let (signed, signature) = file.split_at(file.len() - 64);
    shell.write("message", [&signed[..12], &signed[16..]].concat());
    shell.write("signature", signature);
    openssl(
        &shell,
        "pkeyutl -verify -pubin -inkey k.pub -rawin -in message -sigfile signature",
    );

    openssl(&shell, "genpkey -algorithm ed25519 -out its");
    let public = String::from_utf8(openssl(&shell, "pkey -in its -pubout")).unwrap();
    // As Notepad saves it.
    shell.write(
        "its.pub",
        format!("\u{feff}{}", public.replace('\n', "\r\n")),
    );
    shell.ok("sign s.tvm --key its --release 4 -o s.tvm");
    assert_eq!(
        shell.json("verify s.tvm --public-key its.pub")["release"],
        4
    );
    assert_eq!(shell.read("s.tvm").len(), file.len());
    shell.fails("verify s.tvm --public-key k.pub", "another key");
}

#[test]
fn a_key_is_private_and_never_replaced_and_a_wrong_one_is_named() {
    let shell = with_key();
    let keys = || [shell.read("k"), shell.read("k.pub")];
    let before = keys();
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        assert_eq!(
            shell.path("k").metadata().unwrap().permissions().mode() & 0o77,
            0
        );
    }
    openssl(&shell, "pkey -in k -aes256 -passout pass:word -out locked");
    openssl(&shell, "genpkey -algorithm x25519 -out other");
    shell.ok("keygen -o second");
    for (line, cause) in [
        ("keygen -o k", "never replaced"),
        ("sign m.tvm --key k -o k", "k"),
        ("sign m.tvm --key k -o k.pub", "k.pub"),
        ("sign m.tvm --key second -o k", "key"),
        ("export m.tvm --format c -o k", "key"),
        ("sign m.tvm --key k.pub -o s.tvm", "needs the secret"),
        ("sign m.tvm --key locked -o s.tvm", "passphrase"),
        ("sign m.tvm --key other -o s.tvm", "not an Ed25519 key"),
        ("verify m.tvm --public-key k", "give the public one"),
        ("verify m.tvm --public-key k.pub", "not signed"),
        (
            "flash m.tvm --device qemu:m4 --public-key k.pub",
            "built into its firmware",
        ),
    ] {
        shell.fails(line, cause);
    }
    assert_eq!(keys(), before);
}

#[test]
fn a_simulator_with_a_key_takes_only_its_own_and_newer_models() {
    let shell = with_key();
    let device = "--device sim:store.bin --public-key k.pub";
    shell.ok("keygen -o other");
    for (name, key, release) in [("one", "k", 1), ("two", "k", 2), ("foreign", "other", 3)] {
        shell.ok(&format!(
            "sign m.tvm --key {key} --release {release} -o {name}.tvm"
        ));
    }
    shell.ok(&format!("flash one.tvm {device}"));
    shell.ok(&format!("flash two.tvm {device}"));
    let before = shell.json(&format!("device info {device}"));
    for (line, cause) in [
        ("flash m.tvm", "not signed"),
        ("flash foreign.tvm", "another key"),
        ("flash one.tvm", "none below 2"),
        ("device rollback", "none below 2"),
    ] {
        let line = format!("{line} {device}");
        shell.fails(&line, cause);
        assert_eq!(shell.run(&line).status.code(), Some(4));
    }
    assert_eq!(shell.json(&format!("device info {device}")), before);
    assert_eq!(
        shell.json(&format!("device key {device}"))["oldest_release"],
        2
    );
    assert!(shell.json("device key --device sim")["public_key"].is_null());
    // A device without a key runs a signed model as any other.
    shell.ok("flash two.tvm --device qemu:m0");
}

#[test]
fn signing_again_with_a_lower_number_says_so() {
    let shell = with_key();
    shell.ok("sign m.tvm --key k --release 3 -o m.tvm");
    let said = shell.notes("sign m.tvm --key k -o m.tvm");
    assert!(said.contains("it was release 3"));
}

#[test]
fn a_changed_model_loses_its_signature_and_says_so() {
    let shell = with_key();
    shell.ok("sign face-fast --key k --release 7 -o s.tvm");
    assert_eq!(shell.json("inspect s.tvm")["release"], 7);
    assert!(
        shell
            .notes("threshold s.tvm 3 -o t.tvm")
            .contains("not signed")
    );
    shell.fails("verify t.tvm --public-key k.pub", "not signed");
}
