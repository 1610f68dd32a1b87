//! Tells the player why a game ended or failed to begin, and offers a way on.

use boatgame_rules::Greeting;
use eframe::egui::{Key, Ui};
use wakeline::Disconnect;
use wakeline_net::Error;

use super::{Choice, button, chosen, first};
use crate::{
    comeback::WAITING,
    window::{
        IN_BROWSER, Launch,
        widgets::{hint, limited_field},
    },
};

#[derive(Clone, PartialEq)]
pub struct Ending {
    title: &'static str,
    reason: String,
    advice: &'static str,
    /// Whether trying again cannot help without a newer game.
    is_outdated: bool,
    asks_password: bool,
}

impl Ending {
    pub(super) fn of(error: &Error) -> Self {
        let asks_password = matches!(error, Error::Disconnected(Disconnect::Refused(why)) if Greeting::PASSWORD_REFUSALS.contains(&&**why));
        let (title, advice) = match error {
            _ if asks_password => ("Password", ""),
            Error::Disconnected(Disconnect::ShutDown) => ("The server has stopped", ""),
            Error::Disconnected(Disconnect::TimedOut) => ("Connection lost", "Check your network."),
            Error::Disconnected(Disconnect::Overwhelmed) => {
                ("Connection too slow", "Pause any downloads.")
            }
            Error::Disconnected(Disconnect::Forgotten) => ("The server has restarted", ""),
            Error::Disconnected(Disconnect::Full) => {
                ("No room", "A place frees up when someone leaves.")
            }
            Error::Disconnected(Disconnect::Kicked(_)) => ("You were removed", ""),
            Error::Disconnected(Disconnect::Refused(_)) => ("You were not let in", ""),
            Error::Disconnected(Disconnect::Replaced) => {
                ("Playing elsewhere", "Trying again takes your boat back.")
            }
            Error::Disconnected(Disconnect::DifferentBuild(_)) => ("Different versions", ""),
            Error::Unreachable { .. } | Error::UnknownHost { .. } => ("No answer", ""),
            Error::WrongServer { .. } => ("Not the same server", ""),
            Error::BadAddress { .. } => ("That is no invite", ""),
            Error::PortInUse { .. } | Error::Listen { .. } => ("Cannot host", ""),
            _ => ("The game cannot go on", ""),
        };
        let is_outdated = matches!(error, Error::Disconnected(Disconnect::DifferentBuild(_)));
        Self { title, reason: sentence(&error.to_string()), advice, is_outdated, asks_password }
    }

    pub(super) fn other(error: &anyhow::Error) -> Self {
        Self {
            title: "The game cannot start",
            reason: sentence(&format!("{error:#}")),
            advice: "",
            is_outdated: false,
            asks_password: false,
        }
    }

    pub(super) fn show(
        &self,
        ui: &mut Ui,
        mut launch: Launch,
        typed: &mut String,
        is_waiting: bool,
    ) -> Option<Choice> {
        let title = ui.heading(self.title);
        ui.label(&self.reason);
        if !self.advice.is_empty() {
            hint(ui, self.advice);
        }
        if is_waiting {
            hint(ui, WAITING);
        }
        let mut is_entered = false;
        if self.asks_password
            && let Launch::Join { password, .. } = &mut launch
        {
            let field = limited_field(ui, typed, Greeting::MAX_KEY_BYTES, None);
            let field = field.labelled_by(title.id);
            is_entered = field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
            if !field.lost_focus() {
                first(field);
            }
            *password = Some(typed.clone());
        }
        let (again, choice) = if IN_BROWSER && self.is_outdated {
            ("Reload", Choice::Reload)
        } else {
            ("Try again", Choice::Launch(launch))
        };
        let (instead, other) = if IN_BROWSER {
            ("Play offline", Choice::Launch(Launch::Alone))
        } else {
            ("Start screen", Choice::StartScreen)
        };
        chosen([
            (first(button(ui, again)) || is_entered, choice),
            (button(ui, instead).clicked(), other),
        ])
    }
}

fn sentence(text: &str) -> String {
    let mut characters = text.trim_end_matches('.').chars();
    characters
        .next()
        .into_iter()
        .flat_map(char::to_uppercase)
        .chain(characters)
        .chain(['.'])
        .collect()
}
