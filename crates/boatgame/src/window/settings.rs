//! Loads, checks and saves the player's settings and key bindings. They are kept as TOML, in a file or in the browser's
//! storage.

use std::collections::BTreeMap;

use anyhow::{Result, anyhow, ensure};
use eframe::egui::Key;
use serde::{Deserialize, Serialize};
use toml::{Spanned, Table, Value};

use super::{Platform, devices::Action};

pub const SENSITIVITIES: std::ops::RangeInclusive<f32> = 0.2..=4.0;
/// They choose among the rows of a list.
pub const LIST_KEYS: [Key; 9] = [
    Key::Num1,
    Key::Num2,
    Key::Num3,
    Key::Num4,
    Key::Num5,
    Key::Num6,
    Key::Num7,
    Key::Num8,
    Key::Num9,
];
/// Each action's name in the settings, its name for people, and its usual key.
pub const BINDINGS: [(Action, &str, &str, Key); 14] = [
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
    (Action::CREW, "crew", "Crew, join", Key::J),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase", try_from = "String")]
pub enum Quality {
    Low,
    Medium,
    High,
}

impl TryFrom<String> for Quality {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        match &*text.trim().to_lowercase() {
            "low" => Ok(Self::Low),
            "medium" => Ok(Self::Medium),
            "high" => Ok(Self::High),
            _ => Err("it must be low, medium or high"),
        }
    }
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
    /// The keys that the player has chosen.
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
    /// It also gives what could not be read, which then has its usual value. Such settings must not be saved over.
    pub fn load(platform: &dyn Platform) -> (Self, Option<String>) {
        let (settings, mistakes) = match platform.read_settings() {
            Ok(text) => Self::parse(&text.unwrap_or_default()),
            Err(error) => (Self::default(), vec![format!("{error:#}")]),
        };
        let trouble = (!mistakes.is_empty()).then(|| {
            format!("The settings are not saved until this is mended: {}", mistakes.join("; "))
        });
        for warning in trouble.iter().chain(&settings.clash()) {
            tracing::warn!("{warning}");
        }
        (settings, trouble)
    }

    pub fn save(&self, platform: &mut dyn Platform) -> Result<()> {
        platform.write_settings(&toml::to_string(self)?)
    }

    /// One mistake costs only its own setting.
    fn parse(text: &str) -> (Self, Vec<String>) {
        let line = |at: usize| 1 + text.bytes().take(at).filter(|&byte| byte == b'\n').count();
        let entries: BTreeMap<Spanned<String>, Value> = match toml::from_str(text) {
            Ok(entries) => entries,
            Err(error) => {
                let mistake = format!(
                    "line {}: {}",
                    line(error.span().unwrap_or_default().start),
                    error.message()
                );
                return (Self::default(), vec![mistake]);
            }
        };
        let (mut settings, mut good, mut mistakes) = (Self::default(), Table::new(), Vec::new());
        for (key, value) in entries {
            let mut with_it = good.clone();
            with_it.insert(key.get_ref().clone(), value);
            match with_it
                .clone()
                .try_into()
                .map_err(|error| anyhow!("{}", error.message()))
                .and_then(Self::checked)
            {
                Ok(read) => (settings, good) = (read, with_it),
                Err(error) => {
                    mistakes.push(format!("line {}, at `{key}`: {error}", line(key.span().start)))
                }
            }
        }
        for (action, key) in std::mem::take(&mut settings.keys) {
            let known = BINDINGS.iter().find(|(_, name, ..)| name.eq_ignore_ascii_case(&action));
            let named = Key::from_name(&key)
                .or(Key::ALL.iter().copied().find(|it| it.name().eq_ignore_ascii_case(key.trim())));
            match (known, named) {
                (Some(&(_, name, ..)), Some(key)) => {
                    _ = settings.keys.insert(name.into(), key.name().into())
                }
                (None, _) => mistakes.push(format!("there is no action {action:?}")),
                (_, None) => mistakes.push(format!("there is no key {key:?}")),
            }
        }
        (settings, mistakes)
    }

    fn checked(self) -> Result<Self> {
        ensure!(SENSITIVITIES.contains(&self.sensitivity), "it must be from 0.2 to 4");
        ensure!((0.0..=1.0).contains(&self.volume), "it must be from 0 to 1");
        Ok(self)
    }

    /// Names a key that does two things, if there is one.
    pub fn clash(&self) -> Option<String> {
        BINDINGS.iter().enumerate().find_map(|(index, &(action, _, label, _))| {
            let key = self.key(action)?;
            let earlier = BINDINGS[..index].iter().find(|(it, ..)| self.key(*it) == Some(key));
            let other = fixed_meaning(key).or(earlier.map(|&(.., other, _)| other))?;
            Some(format!("The key {} is bound twice, to \"{other}\" and to \"{label}\". Change one in the settings.", key.name()))
        })
    }

    /// The key that the player has chosen, which goes by its label. A usual key goes by its place.
    pub fn chosen_key(&self, action: Action) -> Option<Key> {
        let (_, name, ..) = BINDINGS.into_iter().find(|(it, ..)| *it == action)?;
        Key::from_name(self.keys.get(name)?)
    }

    pub fn key(&self, action: Action) -> Option<Key> {
        let (.., usual) = BINDINGS.into_iter().find(|(it, ..)| *it == action)?;
        Some(self.chosen_key(action).unwrap_or(usual))
    }

    /// An action that had the key gets this one's old key, so that none is left without.
    pub fn bind(&mut self, action: Action, key: Key) {
        let old = self.key(action).expect("only the actions in `BINDINGS` are bound");
        for (other, name, ..) in BINDINGS {
            if other == action {
                self.keys.insert(name.into(), key.name().into());
            } else if self.key(other) == Some(key) && old != key {
                self.keys.insert(name.into(), old.name().into());
            }
        }
    }

    pub fn reset_keys(&mut self) {
        self.keys.clear();
    }
}

/// What a key does whatever the settings are. The menu binds no action to such a key.
pub fn fixed_meaning(key: Key) -> Option<&'static str> {
    match key {
        Key::Escape => Some("Menu"),
        Key::Enter => Some("Chat"),
        Key::Tab => Some("Who hears the chat"),
        Key::F3 => Some("Inspector"),
        _ => LIST_KEYS.contains(&key).then_some("Choose in a list"),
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
        assert_eq!(Settings::parse(&toml::to_string(&settings).unwrap()), (settings, Vec::new()));
    }

    #[test]
    fn other_spellings_are_read() {
        let (read, mistakes) = Settings::parse(
            "invert_look = true\r\nvolume = 1\r\nquality = 'LOW'\r\n[keys]\r\nMap = 'n'\r\nswap = 'f1'",
        );
        assert!(
            mistakes.is_empty()
                && read.invert_look
                && read.volume == 1.0
                && read.quality == Some(Quality::Low)
        );
        assert_eq!(
            [Action::MAP, Action::SWAP].map(|it| read.key(it)),
            [Some(Key::N), Some(Key::F1)]
        );
    }

    #[test]
    fn a_mistake_is_named_and_costs_only_its_own_setting() {
        for (text, problem) in [
            ("\nvolum = 1", "line 3, at `volum`: unknown field"),
            ("volume = nan", "at `volume`: it must be from 0 to 1"),
            ("quality = 'best'", "line 2, at `quality`: it must be low, medium or high"),
            ("keys.map = 'Hyper'", "no key \"Hyper\""),
        ] {
            let (read, mistakes) = Settings::parse(&format!("name = 'Ada'\n{text}"));
            assert!(mistakes.len() == 1 && mistakes[0].contains(problem), "{mistakes:?}");
            assert_eq!(read, Settings { name: "Ada".into(), ..Settings::default() });
        }
        let (twice, _) = Settings::parse("keys.map = 'W'");
        assert!(twice.clash().unwrap().contains("W is bound twice, to \"Ahead\" and to \"Map\""));
        let (listed, _) = Settings::parse("keys.map = '9'");
        assert!(listed.clash().unwrap().contains("9 is bound twice, to \"Choose in a list\" and"));
        assert_eq!(Settings::default().clash(), None);
    }

    /// As the first release saved them.
    #[test]
    fn the_first_format_opens_whole() {
        let text = "name = \"Ada\"\nsensitivity = 1.5\ninvert-look = true\nvolume = 0.25\nquality = \"medium\"\nshow-network = false\n\n[keys]\nahead = \"Z\"\n";
        let (read, mistakes) = Settings::parse(text);
        assert_eq!((toml::to_string(&read).unwrap(), mistakes), (text.into(), Vec::new()));
    }
}
