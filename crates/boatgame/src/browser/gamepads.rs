//! Reads gamepads in a browser, through the Gamepad API, and merges them into one.

use wasm_bindgen::JsCast;
use web_sys::{Gamepad, GamepadButton, GamepadMappingType};

use crate::window::{Pad, PadButtons};

pub fn read() -> Pad {
    let all = super::window().navigator().get_gamepads().into_iter().flatten();
    all.filter(|slot| slot.is_object())
        .map(|slot| state(slot.unchecked_ref()))
        .fold(Pad::default(), Pad::merge)
}

fn state(gamepad: &Gamepad) -> Pad {
    // With any other mapping only the first stick and the face buttons are likely to be in their places. The third axis
    // may be a trigger, which rests at its end.
    let is_standard = gamepad.mapping() == GamepadMappingType::Standard;
    let axes = gamepad.axes();
    let axis = |index| axes.get(index).as_f64().unwrap_or(0.0) as f32;
    let pressed = gamepad
        .buttons()
        .into_iter()
        .take(if is_standard { 16 } else { 4 })
        .map(|button| button.unchecked_ref::<GamepadButton>().pressed());
    let bits =
        pressed.zip(0..).fold(0, |bits, (is_pressed, index)| bits | u16::from(is_pressed) << index);
    Pad {
        left: [axis(0), -axis(1)],
        right: if is_standard { [axis(2), -axis(3)] } else { [0.0; 2] },
        buttons: PadButtons::from_bits_truncate(bits),
    }
}
