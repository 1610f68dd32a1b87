//! Reads gamepads on Linux straight from the kernel's event devices, so that building the game needs no system library.

use std::{
    collections::BTreeMap,
    fs,
    ops::RangeInclusive,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, MutexGuard, PoisonError, Weak},
    thread,
    time::Duration,
};

use evdev::{AbsoluteAxisCode as Axis, Device, EventSummary, InputEvent, KeyCode};

use super::mapping::{Mapping, Source};
use crate::window::{Pad, PadButtons};

const SEARCH_INTERVAL: Duration = Duration::from_secs(1);
const MAX_PADS: usize = 8;
const SONY: u16 = 0x054c;
const NINTENDO: u16 = 0x057e;
const BUTTONS: [(KeyCode, PadButtons); 12] = [
    (KeyCode::BTN_SOUTH, PadButtons::A),
    (KeyCode::BTN_EAST, PadButtons::B),
    (KeyCode::BTN_TL, PadButtons::LB),
    (KeyCode::BTN_TR, PadButtons::RB),
    (KeyCode::BTN_TL2, PadButtons::LT),
    (KeyCode::BTN_TR2, PadButtons::RT),
    (KeyCode::BTN_SELECT, PadButtons::BACK),
    (KeyCode::BTN_START, PadButtons::START),
    (KeyCode::BTN_DPAD_UP, PadButtons::UP),
    (KeyCode::BTN_DPAD_DOWN, PadButtons::DOWN),
    (KeyCode::BTN_DPAD_LEFT, PadButtons::LEFT),
    (KeyCode::BTN_DPAD_RIGHT, PadButtons::RIGHT),
];

/// Each pad that is plugged in.
#[derive(Default)]
struct ConnectedPads(Mutex<BTreeMap<PathBuf, Pad>>);

impl ConnectedPads {
    fn can_add(&self, path: &Path) -> bool {
        let pads = self.lock();
        !pads.contains_key(path) && pads.len() < MAX_PADS
    }

    fn lock(&self) -> MutexGuard<'_, BTreeMap<PathBuf, Pad>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub struct Pads(Arc<ConnectedPads>);

impl Pads {
    /// Opening a device can take tens of milliseconds, so threads do it.
    pub fn start(mappings: String) -> Self {
        let plugged = Arc::default();
        let shared = Arc::downgrade(&plugged);
        if let Err(cause) =
            thread::Builder::new().name("pads".into()).spawn(move || search(&shared, &mappings))
        {
            tracing::warn!("gamepads will not work: {cause}");
        }
        Self(plugged)
    }

    pub fn read(&mut self) -> Pad {
        self.0.lock().values().copied().fold(Pad::default(), Pad::merge)
    }
}

fn search(shared: &Weak<ConnectedPads>, mappings: &str) {
    while let Some(plugged) = shared.upgrade() {
        for path in
            fs::read_dir("/dev/input").into_iter().flatten().flatten().map(|entry| entry.path())
        {
            if !plugged.can_add(&path) {
                continue;
            }
            let Ok(mut device) = Device::open(&path) else { continue };
            let Some(layout) = Layout::of(&device, mappings) else { continue };
            plugged.lock().insert(path.clone(), Pad::default());
            let events = std::iter::from_fn(move || device.fetch_events().ok().map(Vec::from_iter))
                .flatten();
            let plugged = plugged.clone();
            _ = thread::Builder::new()
                .name("pad".into())
                .spawn(move || follow(&plugged, path, &layout, events));
        }
        thread::sleep(SEARCH_INTERVAL);
    }
}

/// The events end when the pad is unplugged, and all that it held is let go.
fn follow(
    plugged: &ConnectedPads,
    path: PathBuf,
    layout: &Layout,
    events: impl Iterator<Item = InputEvent>,
) {
    for event in events {
        layout.apply(event, plugged.lock().entry(path.clone()).or_default());
    }
    plugged.lock().remove(&path);
}

struct Layout {
    axes: Vec<(Axis, RangeInclusive<i32>)>,
    /// Most drivers send the left face button as "north", after an old mix-up of names.
    has_true_compass: bool,
    /// Without one, the pad is taken to follow the kernel's layout.
    mapping: Option<Mapping>,
}

impl Layout {
    /// Gives nothing for a device that is no gamepad.
    fn of(device: &Device, mappings: &str) -> Option<Self> {
        let keys = Vec::from_iter(device.supported_keys()?.iter());
        let axes = Vec::from_iter(
            device.get_absinfo().ok()?.map(|(axis, info)| (axis, info.minimum()..=info.maximum())),
        );
        let codes = Vec::from_iter(axes.iter().map(|(axis, _)| *axis));
        // A pad's touchpad and motion sensor are devices with the same ids.
        let is_joystick = keys
            .iter()
            .any(|key| (KeyCode::BTN_TRIGGER.0..=KeyCode::BTN_THUMBR.0).contains(&key.0));
        let mapping = is_joystick
            .then(|| Mapping::find(mappings, &device.input_id(), &keys, &codes))
            .flatten();
        let has_true_compass = [SONY, NINTENDO].contains(&device.input_id().vendor());
        (mapping.is_some() || keys.contains(&KeyCode::BTN_SOUTH)).then_some(Self {
            axes,
            has_true_compass,
            mapping,
        })
    }

    fn apply(&self, event: InputEvent, pad: &mut Pad) {
        match event.destructure() {
            EventSummary::Key(_, key, value) if let Some(mapping) = &self.mapping => {
                mapping.apply(Source::Key(key), f32::from(value != 0), pad)
            }
            EventSummary::Key(_, key, value) => {
                let [north, west] = if self.has_true_compass {
                    [PadButtons::Y, PadButtons::X]
                } else {
                    [PadButtons::X, PadButtons::Y]
                };
                let mut all = BUTTONS
                    .into_iter()
                    .chain([(KeyCode::BTN_NORTH, north), (KeyCode::BTN_WEST, west)]);
                if let Some((_, button)) = all.find(|(code, _)| *code == key) {
                    pad.buttons.set(button, value != 0);
                }
            }
            EventSummary::AbsoluteAxis(_, axis, value) => self.tilt(axis, value, pad),
            _ => {}
        }
    }

    fn tilt(&self, axis: Axis, value: i32, pad: &mut Pad) {
        let range =
            |axis| self.axes.iter().find(|(known, _)| *known == axis).map(|(_, range)| range);
        let Some(limits) = range(axis).filter(|range| range.start() < range.end()) else { return };
        let low = *limits.start() as f32;
        let high = *limits.end() as f32;
        let tilt = (2.0 * (value as f32 - low) / (high - low) - 1.0).clamp(-1.0, 1.0);
        if let Some(mapping) = &self.mapping {
            return mapping.apply(Source::Axis(axis), tilt, pad);
        }
        // Over Bluetooth many pads have their right stick on Z and RZ, and pedals for triggers.
        let has_own_right_stick = range(Axis::ABS_RX).is_some();
        let mut hat = |less, more| {
            pad.buttons.set(less, tilt < -0.5);
            pad.buttons.set(more, tilt > 0.5);
        };
        match (axis, has_own_right_stick) {
            (Axis::ABS_HAT0X, _) => hat(PadButtons::LEFT, PadButtons::RIGHT),
            (Axis::ABS_HAT0Y, _) => hat(PadButtons::UP, PadButtons::DOWN),
            (Axis::ABS_X, _) => pad.left[0] = tilt,
            (Axis::ABS_Y, _) => pad.left[1] = -tilt,
            (Axis::ABS_RX, _) | (Axis::ABS_Z, false) => pad.right[0] = tilt,
            (Axis::ABS_RY, _) | (Axis::ABS_RZ, false) => pad.right[1] = -tilt,
            (Axis::ABS_BRAKE | Axis::ABS_Z, _) => pad.buttons.set(PadButtons::LT, tilt > -0.4),
            (Axis::ABS_GAS | Axis::ABS_RZ, _) => pad.buttons.set(PadButtons::RT, tilt > -0.4),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use evdev::{AbsoluteAxisEvent, KeyEvent};

    use super::*;

    fn tilt(axis: Axis, value: i32) -> InputEvent {
        AbsoluteAxisEvent::new(axis, value).into()
    }

    /// What the game reads after the events, and after the pad is unplugged.
    fn read(layout: &Layout, events: Vec<InputEvent>) -> [Pad; 2] {
        let plugged = Arc::<ConnectedPads>::default();
        let mut last = Pad::default();
        let mut pads = Pads(plugged.clone());
        let unplug = std::iter::from_fn(|| {
            last = pads.read();
            None
        });
        follow(&plugged, "event7".into(), layout, events.into_iter().chain(unplug));
        [last, pads.read()]
    }

    #[test]
    fn a_wired_pad_gives_analogue_sticks_and_buttons_and_lets_go_when_it_is_unplugged() {
        let sticks = [Axis::ABS_X, Axis::ABS_Y, Axis::ABS_RX].map(|axis| (axis, -32_768..=32_767));
        let axes = sticks
            .into_iter()
            .chain([(Axis::ABS_RZ, 0..=255), (Axis::ABS_HAT0Y, -1..=1)])
            .collect();
        let press = KeyEvent::new(KeyCode::BTN_NORTH, 1).into();
        let events = vec![
            tilt(Axis::ABS_X, 16_384),
            tilt(Axis::ABS_Y, -32_768),
            tilt(Axis::ABS_RZ, 200),
            tilt(Axis::ABS_HAT0Y, 1),
            press,
        ];
        let [held, unplugged] =
            read(&Layout { axes, has_true_compass: false, mapping: None }, events);
        assert!((held.left[0] - 0.5).abs() < 0.01 && held.left[1] == 1.0 && held.right == [0.0; 2]);
        assert_eq!(
            (held.buttons, unplugged),
            (PadButtons::RT | PadButtons::DOWN | PadButtons::X, Pad::default())
        );
    }

    #[test]
    fn a_wireless_pad_has_its_right_stick_elsewhere() {
        let axes = [Axis::ABS_Z, Axis::ABS_RZ, Axis::ABS_GAS].map(|axis| (axis, 0..=1000)).into();
        let events = vec![
            tilt(Axis::ABS_Z, 1000),
            tilt(Axis::ABS_RZ, 500),
            tilt(Axis::ABS_GAS, 900),
            KeyEvent::new(KeyCode::BTN_NORTH, 1).into(),
        ];
        let [held, _] = read(&Layout { axes, has_true_compass: true, mapping: None }, events);
        assert_eq!((held.right, held.buttons), ([1.0, 0.0], PadButtons::RT | PadButtons::Y));
    }
}
