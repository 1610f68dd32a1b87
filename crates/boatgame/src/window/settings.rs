//! Loads, checks and saves the player's settings and key bindings. They are kept as TOML, in a file or in the browser's
//! storage.

use std::collections::BTreeMap;

use anyhow::{Context, Result, anyhow, ensure};
use eframe::egui::Key;
use serde::{Deserialize, Serialize};

use super::{Platform, devices::Action};

pub const SENSITIVITIES: std::ops::RangeInclusive<f32> = 0.2..=4.0;
/// Each action's name in the settings, its name for people, and its usual key.
pub const BINDINGS: [(Action, &str, &str, Key); 13] = [
    (Action::AHEAD, "ahead", "Ahead", Key::W),
    (Action::BACK, "back", "Back", Key::S),
    (Action::LEFT, "left", "Left", Key::A),
    (Action::RIGHT, "right", "Right", Key::D),
    (Action::LOAD, "load", "Load cargo", Key::F),
    (Action::BOARD, "board", "Go ashore, board", Key::E),
    (Action::JUMP, "jump", "Jump, fire", Key::Space),
    (Action::CROUCH, "crouch", "Crouch", Key::C),
    (Action::SWAP, "swap", "Swap tool", Key::Q),
    (Action::HOME, "home", "Back to a dock", Key::H),
    (Action::MAP, "map", "Map", Key::M),
    (Action::PLAYERS, "players", "Players", Key::L),
    (Action::CHAT, "chat", "Chat", Key::T),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Quality {
    Low,
    Medium,
    High,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Settings {
    pub name: String,
    pub sensitivity: f32,
    #[serde(alias = "invert_look")]
    pub invert_look: bool,
    pub volume: f32,
    /// Without one it suits the machine.
    pub quality: Option<Quality>,
    #[serde(alias = "show_network")]
    pub show_network: bool,
    /// The bindings that differ from the usual ones.
    keys: BTreeMap<String, String>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            name: String::new(),
            sensitivity: 1.0,
            invert_look: false,
            volume: 0.6,
            quality: None,
            show_network: true,
            keys: BTreeMap::new(),
        }
    }
}

impl Settings {
    /// If they cannot be read it gives the usual ones, and the reason. They must then not be saved over.
    pub fn load(platform: &dyn Platform) -> (Self, Option<String>) {
        match platform.read_settings().and_then(|text| Self::parse(&text.unwrap_or_default())) {
            Ok(settings) => (settings, None),
            Err(error) => {
                let trouble = format!("The settings are neither read nor saved: {error:#}");
                tracing::warn!("{trouble}");
                (Self::default(), Some(trouble))
            }
        }
    }

    pub fn save(&self, platform: &mut dyn Platform) -> Result<()> {
        platform.write_settings(&toml::to_string(self)?)
    }

    fn parse(text: &str) -> Result<Self> {
        let settings: Self = toml::from_str(text).map_err(|error| {
            let line = 1 + text
                .bytes()
                .take(error.span().unwrap_or_default().start)
                .filter(|&byte| byte == b'\n')
                .count();
            anyhow!("line {line}: {}", error.message())
        })?;
        ensure!(
            SENSITIVITIES.contains(&settings.sensitivity),
            "`sensitivity` must be from 0.2 to 4"
        );
        ensure!((0.0..=1.0).contains(&settings.volume), "`volume` must be from 0 to 1");
        for (action, key) in &settings.keys {
            ensure!(
                BINDINGS.iter().any(|(_, name, ..)| name == action),
                "there is no action {action:?}"
            );
            Key::from_name(key).with_context(|| format!("there is no key {key:?}"))?;
        }
        Ok(settings)
    }

    pub fn key(&self, action: Action) -> Option<Key> {
        let (_, name, _, usual) = BINDINGS.into_iter().find(|(it, ..)| *it == action)?;
        Some(self.keys.get(name).and_then(|key| Key::from_name(key)).unwrap_or(usual))
    }

    /// An action that had the key gets this one's old key, so that none is left without.
    pub fn bind(&mut self, action: Action, key: Key) {
        let old = self.key(action).expect("only the actions in `BINDINGS` are bound");
        for (other, name, _, usual) in BINDINGS {
            let held = self.key(other).unwrap_or(usual);
            let new = if other == action {
                key
            } else if held == key {
                old
            } else {
                held
            };
            if new == usual {
                self.keys.remove(name);
            } else {
                self.keys.insert(name.into(), new.name().into());
            }
        }
    }

    pub fn reset_keys(&mut self) {
        self.keys.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn they_come_back_as_they_were_saved_and_a_taken_key_is_swapped() {
        let mut settings = Settings {
            name: "Zoë \"Z\"".into(),
            invert_look: true,
            quality: Some(Quality::Low),
            ..Settings::default()
        };
        settings.bind(Action::JUMP, Key::W);
        assert_eq!(
            [Action::JUMP, Action::AHEAD].map(|it| settings.key(it)),
            [Some(Key::W), Some(Key::Space)]
        );
        assert_eq!(Settings::parse(&toml::to_string(&settings).unwrap()).unwrap(), settings);
    }

    #[test]
    fn other_spellings_are_read_and_mistakes_are_named() {
        let read =
            Settings::parse("invert_look = true\r\nvolume = 1\r\n[keys]\r\nmap = 'n'").unwrap();
        assert!(read.invert_look && read.volume == 1.0 && read.key(Action::MAP) == Some(Key::N));
        for (text, problem) in [
            ("\n\nvolum = 1", "line 3: unknown field `volum`"),
            ("volume = nan", "`volume` must be"),
            ("quality = 'best'", "line 1: unknown variant `best`"),
            ("keys.map = 'Hyper'", "no key \"Hyper\""),
        ] {
            assert!(Settings::parse(text).unwrap_err().to_string().contains(problem), "{text}");
        }
    }
}
