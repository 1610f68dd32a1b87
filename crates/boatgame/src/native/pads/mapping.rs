//! Reads SDL's gamepad mappings, which say where a pad has its sticks and buttons when it does not follow the kernel's
//! layout. Steam passes them in a variable, and the community collects them in `gamecontrollerdb.txt`.

use evdev::{AbsoluteAxisCode as Axis, InputId, KeyCode};

use crate::window::{Pad, PadButtons};

const BUTTONS: [(&str, PadButtons); 14] = [
    ("a", PadButtons::A),
    ("b", PadButtons::B),
    ("x", PadButtons::X),
    ("y", PadButtons::Y),
    ("leftshoulder", PadButtons::LB),
    ("rightshoulder", PadButtons::RB),
    ("lefttrigger", PadButtons::LT),
    ("righttrigger", PadButtons::RT),
    ("back", PadButtons::BACK),
    ("start", PadButtons::START),
    ("dpup", PadButtons::UP),
    ("dpdown", PadButtons::DOWN),
    ("dpleft", PadButtons::LEFT),
    ("dpright", PadButtons::RIGHT),
];
const STICKS: [&str; 4] = ["leftx", "lefty", "rightx", "righty"];
const HATS: std::ops::RangeInclusive<u16> = Axis::ABS_HAT0X.0..=Axis::ABS_HAT3Y.0;

/// A key, or an axis, by the kernel's code.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Source {
    Key(KeyCode),
    Axis(Axis),
}

#[derive(Clone, Copy)]
enum Target {
    Button(PadButtons),
    Stick(usize),
}

struct Binding {
    source: Source,
    /// -1 if the source counts the other way.
    sign: f32,
    /// Whether it rests in its middle, and only one half counts. A trigger rests at its end.
    is_half: bool,
    target: Target,
}

pub(super) struct Mapping(Vec<Binding>);

impl Mapping {
    /// The last line for this pad, and for its very version if there is one. `keys` and `axes` are in order of code.
    pub(super) fn find(lines: &str, id: &InputId, keys: &[KeyCode], axes: &[Axis]) -> Option<Self> {
        let hex = |number: u16| format!("{:04x}", number.swap_bytes());
        let model = format!("{}0000{}0000", hex(id.vendor()), hex(id.product()));
        let candidates = lines.lines().map(str::trim).filter(|line| {
            line.starts_with(&hex(id.bus_type().0))
                && line.get(8..24).is_some_and(|it| it.eq_ignore_ascii_case(&model))
                && line
                    .split_once("platform:")
                    .is_none_or(|(_, platform)| platform.starts_with("Linux"))
        });
        let line = candidates.max_by_key(|line| line.get(24..28) == Some(&hex(id.version())))?;

        // SDL counts a joystick's own buttons first, and hats apart from the axes.
        let (own, others): (Vec<_>, Vec<_>) =
            keys.iter().partition(|key| key.0 >= KeyCode::BTN_TRIGGER.0);
        let keys = [own, others].concat();
        let axes = Vec::from_iter(axes.iter().copied().filter(|axis| !HATS.contains(&axis.0)));
        Some(Self(
            line.split(',').skip(2).filter_map(|field| binding(field, &keys, &axes)).collect(),
        ))
    }

    /// A key's value is 0 or 1, and an axis' from -1 to 1.
    pub(super) fn apply(&self, source: Source, value: f32, pad: &mut Pad) {
        for binding in self.0.iter().filter(|binding| binding.source == source) {
            let value = value * binding.sign;
            match binding.target {
                Target::Button(button) => {
                    pad.buttons.set(button, value > if binding.is_half { 0.3 } else { -0.4 })
                }
                Target::Stick(index) => {
                    let stick = if index < 2 { &mut pad.left } else { &mut pad.right };
                    stick[index % 2] = if index % 2 == 0 { value } else { -value };
                }
            }
        }
    }
}

/// From a field such as `a:b2`, `lefttrigger:+a5`, `righty:a3~` or `dpup:h0.1`.
fn binding(field: &str, keys: &[KeyCode], axes: &[Axis]) -> Option<Binding> {
    let (name, place) = field.split_once(':')?;
    let button =
        BUTTONS.iter().find(|(it, _)| *it == name).map(|&(_, button)| Target::Button(button));
    let target = button.or(STICKS.iter().position(|it| *it == name).map(Target::Stick))?;
    let sign = if place.starts_with('-') != place.ends_with('~') { -1.0 } else { 1.0 };
    let (kind, number) = place.trim_matches(['+', '-', '~']).split_at_checked(1)?;
    let (source, sign, is_half) = match kind {
        "b" => (Source::Key(*keys.get(number.parse::<usize>().ok()?)?), 1.0, true),
        "a" => (
            Source::Axis(*axes.get(number.parse::<usize>().ok()?)?),
            sign,
            place.starts_with(['+', '-']),
        ),
        "h" => match number {
            "0.1" => (Source::Axis(Axis::ABS_HAT0Y), -1.0, true),
            "0.2" => (Source::Axis(Axis::ABS_HAT0X), 1.0, true),
            "0.4" => (Source::Axis(Axis::ABS_HAT0Y), 1.0, true),
            "0.8" => (Source::Axis(Axis::ABS_HAT0X), -1.0, true),
            _ => return None,
        },
        _ => return None,
    };
    Some(Binding { source, sign, is_half, target })
}

#[test]
fn a_pad_with_a_layout_of_its_own_is_read_by_its_line() {
    let lines = "# A comment\r\n\
        03000000341200007856000011010000,A pad,a:b2,x:b3,lefttrigger:a2,righttrigger:+a4,rightx:a3~,lefty:a1,dpup:h0.1,platform:Linux,\r\n\
        03000000341200007856000011010000,The same on another system,a:b0,platform:Windows,\n\
        03000000341200007856000000020000,Another version,a:b1,platform:Linux,";
    let id = |product| InputId::new(evdev::BusType::BUS_USB, 0x1234, product, 0x0111);
    let keys = [KeyCode::KEY_BACK, KeyCode::BTN_TRIGGER, KeyCode::BTN_THUMB, KeyCode::BTN_THUMB2];
    let axes =
        [Axis::ABS_X, Axis::ABS_Y, Axis::ABS_Z, Axis::ABS_RZ, Axis::ABS_HAT0Y, Axis::ABS_MISC];
    assert!(Mapping::find(lines, &id(1), &keys, &axes).is_none());
    let (mapping, mut pad) =
        (Mapping::find(lines, &id(0x5678), &keys, &axes).unwrap(), Pad::default());
    for key in [KeyCode::BTN_THUMB2, KeyCode::KEY_BACK] {
        mapping.apply(Source::Key(key), 1.0, &mut pad);
    }
    for (axis, value) in axes.into_iter().zip([0.0, -1.0, -1.0, 0.5, -1.0, 0.0]) {
        mapping.apply(Source::Axis(axis), value, &mut pad);
    }
    assert_eq!(
        pad,
        Pad {
            left: [0.0, 1.0],
            right: [-0.5, 0.0],
            buttons: PadButtons::A | PadButtons::X | PadButtons::UP
        }
    );
}
