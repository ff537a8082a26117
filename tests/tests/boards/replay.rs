//! The application under QEMU, with a replayed camera.

use super::process::Running;
use super::scenes::{self, Size};
use tinyvote::deliver::Core;
use tinyvote_firmware::{app::Options, scan::PresenceState};
use tinyvote_tests::shell;

fn watches_and_answers(core: Core, size: Size) {
    let (shell, frames) = (shell!(), scenes::visit(size));
    shell.write("visit.grey", frames.concat());
    shell.ok(&format!(
        "export face --format hex --board qemu-{} -o store.hex",
        core.name()
    ));
    let mut qemu = core.emulator(&core.camera_image().unwrap());
    let arguments = format!("arg=visit.grey,arg={},arg={}", size.0, size.1);
    qemu.args(["-serial", "stdio", "-semihosting-config", &arguments]);
    qemu.args(["-device", "loader,file=store.hex"])
        .current_dir(shell.path(""));
    if core == Core::M0 {
        qemu.args(["-global", "nrf51-soc.sram-size=32768"]);
    }
    let mut running = Running::start(qemu);

    let expected = scenes::watch(&frames, size, Options::default().presence);
    for ((state, boxes), line) in expected.iter().zip(running.lines()) {
        let wake = u8::from(*state == PresenceState::Present);
        let outcome = boxes.as_ref().map_or("skipped".into(), |boxes| {
            format!("scanned{}", scenes::words(boxes))
        });
        assert_eq!(line, format!("wake={wake} {state:?} {outcome}"));
    }

    let mut device = running.connect();
    assert!(frames.contains(&device.snapshot().unwrap().pixels));
    device
        .flash(&scenes::image_model(), &Default::default(), &())
        .unwrap();
    assert!(running.lines().take(999).any(|line| line.contains("class")));
    let stack = device.info().unwrap().status.peak_stack_bytes.unwrap();
    eprintln!("peak stack on {core:?}: {stack} bytes");
    assert!(stack < 8 << 10);
}

#[test]
fn the_cortex_m0_watches_a_visit_as_the_host_does_and_answers_the_link() {
    watches_and_answers(Core::M0, (64, 64));
}

#[test]
fn the_cortex_m4_watches_a_visit_as_the_host_does_and_answers_the_link() {
    watches_and_answers(Core::M4, (160, 120));
}

#[test]
fn the_riscv_core_watches_a_visit_as_the_host_does_and_answers_the_link() {
    watches_and_answers(Core::Rv32, (96, 96));
}
