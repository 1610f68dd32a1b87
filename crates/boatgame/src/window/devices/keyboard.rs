//! Maps keys to actions. The usual keys go by their place on the keyboard, so that the four for moving lie together
//! on any layout. A key that the player has chosen goes by its label.

use std::collections::BTreeMap;

use eframe::egui::{Event, Key, Modifiers};

use super::Action;
use crate::window::settings::{BINDINGS, Settings};

const FIXED: [(Action, Key); 5] = [
    (Action::AHEAD, Key::ArrowUp),
    (Action::BACK, Key::ArrowDown),
    (Action::LEFT, Key::ArrowLeft),
    (Action::RIGHT, Key::ArrowRight),
    (Action::PAUSE, Key::Escape),
];
/// A shortcut such as Ctrl+H is the system's. These cost nothing, and Ctrl may be the key that crouches.
const UNDER_SHORTCUTS: Action = Action::AHEAD
    .union(Action::BACK)
    .union(Action::LEFT)
    .union(Action::RIGHT)
    .union(Action::JUMP)
    .union(Action::CROUCH);

#[derive(Default)]
pub(super) struct Keyboard {
    /// The label of each key that is down and what it does, by its place.
    held: BTreeMap<Key, (Key, Action)>,
    /// The label of each place that has been pressed. No system tells it sooner.
    labels: BTreeMap<Key, Key>,
}

/// The place of a key that has just gone down, unless it only repeats or is part of a shortcut.
pub fn pressed_place(event: &Event) -> Option<Key> {
    match *event {
        Event::Key { key, physical_key, pressed: true, repeat: false, modifiers }
            if !is_shortcut(modifiers) =>
        {
            Some(physical_key.unwrap_or(key))
        }
        _ => None,
    }
}

fn is_shortcut(modifiers: Modifiers) -> bool {
    modifiers.ctrl || modifiers.alt || modifiers.command
}

impl Keyboard {
    /// Gives the actions that are down, and those that were pressed. Call it at every frame, so that it misses no release.
    pub(super) fn read(&mut self, events: &[Event], settings: &Settings) -> (Action, Action) {
        let mut presses = Action::empty();
        for event in events {
            match *event {
                Event::Key { key, physical_key, pressed: true, repeat, modifiers } => {
                    let place = physical_key.unwrap_or(key);
                    if modifiers.is_none() {
                        self.labels.insert(place, key);
                    }
                    let mut actions = actions(key, place, settings);
                    if is_shortcut(modifiers) {
                        actions &= UNDER_SHORTCUTS;
                    }
                    if self.held.insert(place, (key, actions)).is_none() && !repeat {
                        presses |= actions;
                    }
                }
                Event::Key { physical_key: Some(place), .. } => _ = self.held.remove(&place),
                // A browser hides the releases under a shortcut, and eframe makes them up with no place.
                Event::Key { key, .. } => self.held.retain(|_, (label, _)| *label != key),
                Event::WindowFocused(false) => self.held.clear(),
                _ => {}
            }
        }
        (self.held.values().map(|&(_, actions)| actions).collect(), presses)
    }

    /// The label of an action's key, as far as it is known.
    pub(super) fn name(&self, action: Action, settings: &Settings) -> &'static str {
        let at_usual_place =
            || settings.key(action).map(|place| *self.labels.get(&place).unwrap_or(&place));
        settings.chosen_key(action).or_else(at_usual_place).map_or("", Key::name)
    }
}

/// A usual key also works by its label, where that lies at a place that does nothing else.
fn actions(label: Key, place: Key, settings: &Settings) -> Action {
    let bound_to = |key, is_chosen| -> Action {
        let all = BINDINGS.into_iter().map(|(action, ..)| action);
        all.filter(|&it| {
            settings.key(it) == Some(key) && settings.chosen_key(it).is_some() == is_chosen
        })
        .collect()
    };
    let chosen = bound_to(label, true);
    let fixed =
        FIXED.into_iter().filter(|&(_, key)| key == label).map(|(action, _)| action).collect();
    let in_turn = [
        if label == place { chosen | bound_to(place, false) } else { chosen },
        bound_to(place, false),
        bound_to(label, false),
        fixed,
    ];
    in_turn.into_iter().find(|it| !it.is_empty()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tap(
        keyboard: &mut Keyboard,
        [label, place]: [Key; 2],
        modifiers: Modifiers,
        settings: &Settings,
    ) -> Action {
        let event = |pressed| Event::Key {
            key: label,
            physical_key: Some(place),
            pressed,
            repeat: false,
            modifiers,
        };
        let (down, pressed) = keyboard.read(&[event(true), event(false)], settings);
        assert!(down.is_empty());
        pressed
    }

    #[test]
    fn on_azerty_the_keys_for_moving_lie_together_and_a_chosen_key_goes_by_its_label() {
        let (mut keyboard, mut settings) = (Keyboard::default(), Settings::default());
        let keys = [[Key::Z, Key::W], [Key::Q, Key::A], [Key::A, Key::Q], [Key::M, Key::Semicolon]];
        let actions = keys.map(|key| tap(&mut keyboard, key, Modifiers::NONE, &settings));
        assert_eq!(actions, [Action::AHEAD, Action::LEFT, Action::SWAP, Action::MAP]);
        assert_eq!(keyboard.name(Action::AHEAD, &settings), "Z");
        settings.bind(Action::JUMP, Key::Z);
        assert_eq!(tap(&mut keyboard, keys[0], Modifiers::NONE, &settings), Action::JUMP);
    }

    #[test]
    fn a_shortcut_is_not_the_games() {
        let press = |key, modifiers| {
            tap(&mut Keyboard::default(), [key; 2], modifiers, &Settings::default())
        };
        assert_eq!(
            [
                press(Key::H, Modifiers::NONE),
                press(Key::H, Modifiers::CTRL),
                press(Key::W, Modifiers::CTRL)
            ],
            [Action::HOME, Action::empty(), Action::AHEAD]
        );
    }
}
