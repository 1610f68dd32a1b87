//! Reads gamepads in a browser, through the Gamepad API, and merges them into one.

use wasm_bindgen::JsCast;
use web_sys::{Gamepad, GamepadButton};

use crate::window::{Pad, PadButtons};

pub fn read() -> Pad {
    let all = super::window().navigator().get_gamepads().into_iter().flatten();
    all.filter(|slot| slot.is_object())
        .map(|slot| state(slot.unchecked_ref()))
        .fold(Pad::default(), Pad::merge)
}

fn state(gamepad: &Gamepad) -> Pad {
    let axes = gamepad.axes();
    let axis = |index| axes.get(index).as_f64().unwrap_or(0.0) as f32;
    let pressed = gamepad
        .buttons()
        .into_iter()
        .take(16)
        .map(|button| button.unchecked_ref::<GamepadButton>().pressed());
    let bits =
        pressed.zip(0..).fold(0, |bits, (is_pressed, index)| bits | u16::from(is_pressed) << index);
    Pad {
        left: [axis(0), -axis(1)],
        right: [axis(2), -axis(3)],
        buttons: PadButtons::from_bits_truncate(bits),
    }
}
