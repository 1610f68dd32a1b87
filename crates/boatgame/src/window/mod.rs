//! The game's graphics, menus and input, shared by the desktop and the browser. `Platform` covers what those two do
//! differently.

mod active_game;
mod app;
mod bidi;
mod boats;
mod camera;
mod daylight;
mod devices;
mod figures;
mod goal;
mod hud;
mod inspector;
mod islands;
mod lamps;
mod marks;
mod menus;
mod mesh;
mod mesher;
mod models;
mod pace;
mod palette;
mod player_input;
mod puffs;
mod renderer;
mod scene;
mod scenery;
mod settings;
mod sound;
mod storms;
mod swell;
mod widgets;

use anyhow::Result;
pub use app::App;
use boatgame_rules::Controls;
pub use devices::{Pad, PadButtons};
use eframe::egui::{Context, Vec2};
pub use settings::Settings;
pub use sound::Mixer;
use wakeline_net::{Game, PlayerSecret};

const IN_BROWSER: bool = cfg!(target_family = "wasm");

/// A way to play.
#[derive(Clone, PartialEq)]
pub enum Launch {
    Alone,
    Host,
    /// By an invite. A page always joins the server that served it.
    Join {
        address: String,
        password: Option<String>,
    },
}

impl Launch {
    pub fn join(address: &str) -> Self {
        Self::Join { address: address.into(), password: None }
    }
}

/// What a desktop and a browser do differently.
pub trait Platform {
    /// It does not wait for the server's answer.
    fn launch(&mut self, launch: &Launch, name: &str) -> Result<Game<Controls>>;

    /// The secret by which servers know the player with this name.
    fn identity(&mut self, name: &str) -> Result<PlayerSecret>;

    /// Gives the name another secret, and keeps the old one somewhere. The text says where.
    fn import_identity(&mut self, name: &str, secret: &PlayerSecret) -> Result<String>;

    /// The same player goes on under a new name, unless that is another player's.
    fn rename(&mut self, _from: &str, _to: &str) -> bool {
        true
    }

    /// Shows a text to copy, or takes one that is pasted, where the system does that better than the game's own fields.
    fn prompt(&mut self, _question: &str, _text: &str) -> Option<String> {
        None
    }

    fn read_settings(&self) -> Result<Option<String>>;

    fn write_settings(&mut self, text: &str) -> Result<()>;

    /// All gamepads, as one.
    fn pad(&mut self) -> Pad;

    fn prefers_touch(&self) -> bool {
        false
    }

    fn hold_pointer(&mut self, context: &Context, holds: bool);

    /// How far the pointer has moved since the last call, if it is held.
    fn pointer_motion(&mut self, context: &Context) -> Option<Vec2>;

    /// It is called at every frame.
    fn play(&mut self, mixer: &Mixer);

    /// The player is now in another game than the one that was last observed.
    fn begin(&mut self);

    /// It is called at every frame, while there is a game.
    fn observe(&mut self, game: &Game<Controls>, failure: Option<&wakeline_net::Error>);

    fn should_quit(&self) -> bool {
        false
    }

    /// Fetches the game anew, where that can be done.
    fn reload(&mut self) {}
}
