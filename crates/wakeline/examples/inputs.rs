//! A thumb, a mouse and a button at 240 frames a second, folded into ticks at 60.

use std::time::Duration;

use wakeline::{
    Input, Stick, Wire,
    input::{ActionQueue, Aim, AimTracker, Buttons, StickFilter},
    wire,
};

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug)]
    struct Button: u8 { const JUMP = 1; const FIRE = 2; }
}

#[derive(Wire, Input, Clone, Default)]
struct Controls {
    walk: Stick,
    look: Aim,
    buttons: Buttons<Button>,
}

fn main() {
    let (mut thumb, mut mouse, mut controls) =
        (StickFilter::default(), AimTracker::default(), Controls::default());
    let mut actions = ActionQueue::new(60);
    for frame in 0..17 {
        let tremble = if frame % 2 == 0 { 0.01 } else { -0.01 };
        controls.walk = thumb.read(0.0, 0.7 + tremble);
        mouse.turn(0.002, 0.0);
        controls.look = mouse.aim();
        // Down for one frame, which is a quarter of a tick.
        controls.buttons.update(if frame == 5 { Button::FIRE } else { Button::empty() });

        actions.push(controls.clone(), Duration::from_secs(1) / 240);
        for tick in actions.ticks() {
            let (bytes, fired) =
                (wire::to_bytes(&tick).len(), tick.buttons.pressed().contains(Button::FIRE));
            println!("{:?}, yaw {:.3}, fired {fired}: {bytes} bytes", tick.walk, tick.look.yaw());
        }
    }
}
