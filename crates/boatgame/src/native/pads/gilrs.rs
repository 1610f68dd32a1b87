//! Reads gamepads on Windows and macOS, through gilrs.

use gilrs::{Axis, Button, Gamepad, Gilrs, GilrsBuilder};

use crate::window::{Pad, PadButtons};

const BUTTONS: [(Button, PadButtons); 14] = [
    (Button::South, PadButtons::A),
    (Button::East, PadButtons::B),
    (Button::West, PadButtons::X),
    (Button::North, PadButtons::Y),
    (Button::LeftTrigger, PadButtons::LB),
    (Button::RightTrigger, PadButtons::RB),
    (Button::LeftTrigger2, PadButtons::LT),
    (Button::RightTrigger2, PadButtons::RT),
    (Button::Select, PadButtons::BACK),
    (Button::Start, PadButtons::START),
    (Button::DPadUp, PadButtons::UP),
    (Button::DPadDown, PadButtons::DOWN),
    (Button::DPadLeft, PadButtons::LEFT),
    (Button::DPadRight, PadButtons::RIGHT),
];

pub struct Pads(Option<Gilrs>);

impl Pads {
    pub fn start(mappings: String) -> Self {
        match GilrsBuilder::new().add_mappings(&mappings).build() {
            Ok(gilrs) => Self(Some(gilrs)),
            Err(cause) => {
                tracing::warn!("gamepads will not work: {cause}");
                Self(None)
            }
        }
    }

    pub fn read(&mut self) -> Pad {
        let Some(gilrs) = &mut self.0 else { return Pad::default() };
        while gilrs.next_event().is_some() {}
        gilrs.gamepads().map(|(_, gamepad)| state(&gamepad)).fold(Pad::default(), Pad::merge)
    }
}

fn state(gamepad: &Gamepad) -> Pad {
    Pad {
        left: [Axis::LeftStickX, Axis::LeftStickY].map(|axis| gamepad.value(axis)),
        right: [Axis::RightStickX, Axis::RightStickY].map(|axis| gamepad.value(axis)),
        buttons: BUTTONS
            .into_iter()
            .filter(|(button, _)| gamepad.is_pressed(*button))
            .map(|(_, ours)| ours)
            .collect(),
    }
}
