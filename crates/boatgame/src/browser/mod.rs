//! Runs the game in a web page. It gives the window's code what a browser does differently: joining, storage, input and
//! sound.

mod facts;
mod gamepads;
mod offline;
mod pointer;
mod speaker;

use anyhow::{Result, anyhow, bail};
use boatgame_rules::{Controls, Greeting, Setup, rules};
use eframe::egui::{Context, Vec2};
use pointer::Pointer;
use speaker::Speaker;
use wakeline_net::{Game, JoinConfig, PlayerSecret};
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{Element, HtmlCanvasElement, Storage, Window};
use web_time::Instant;

use crate::{
    stored_world::StoredWorld,
    summary::Summary,
    window::{App, Launch, Mixer, Pad, Platform, Settings},
};

/// The names in local storage.
const SECRET: &str = "boatgame.secret";
const SETTINGS: &str = "boatgame.settings";
const OLD_SECRETS: &str = "boatgame.old-secrets";
const REPORT_MILLISECONDS: u128 = 250;

pub fn main() {
    wasm_bindgen_futures::spawn_local(async {
        let runner = eframe::WebRunner::new();
        std::panic::set_hook(Box::new(|panic| {
            say(Some(&format!("The game has failed; reload the page. {panic}")))
        }));
        let failure = start(&runner).await.err().map(|cause| cause.as_string().unwrap_or_default());
        say(failure
            .map(|cause| format!("This browser cannot draw the game, which needs WebGL2. {cause}"))
            .as_deref());
    });
}

async fn start(runner: &eframe::WebRunner) -> Result<(), JsValue> {
    let canvas: HtmlCanvasElement = element("game").ok_or("the page has no canvas")?.dyn_into()?;
    let page = Page {
        pointer: Pointer::new(&canvas)?,
        canvas: canvas.clone(),
        speaker: Speaker::default(),
        world: None,
        summary: None,
    };
    let create = |context: &eframe::CreationContext| {
        // It lasts as long as the page does.
        let page = Box::leak(Box::new(page));
        let (settings, trouble) = Settings::load(page);
        let name = settings.name.clone();
        let mut app = App::new(context, page, settings, trouble, name)?;
        app.launch(Launch::join(""), false);
        Ok(Box::new(app) as _)
    };
    runner.start(canvas.clone(), eframe::WebOptions::default(), Box::new(create)).await?;
    canvas.focus()
}

fn window() -> Window {
    web_sys::window().expect("the game runs in a page")
}

fn element(id: &str) -> Option<Element> {
    window().document()?.get_element_by_id(id)
}

/// Shows a sentence in place of the game, or with none the game.
fn say(text: Option<&str>) {
    if let Some(status) = element("status") {
        status.set_text_content(text);
    }
    if let Some(loading) = element("loading") {
        _ = loading.toggle_attribute_with_force("hidden", text.is_none());
    }
}

fn storage() -> Result<Storage> {
    window()
        .local_storage()
        .ok()
        .flatten()
        .ok_or_else(|| anyhow!("the browser keeps nothing for this page"))
}

struct Page {
    canvas: HtmlCanvasElement,
    pointer: Pointer,
    speaker: Speaker,
    /// The world of an offline game, if it is saved.
    world: Option<StoredWorld<Storage>>,
    /// The game's summary, and when it was last written to the canvas's attributes.
    summary: Option<(Summary, Instant)>,
}

impl Platform for Page {
    fn launch(&mut self, launch: &Launch, name: &str) -> Result<Game<Controls>> {
        self.world = None;
        Ok(match launch {
            Launch::Join { password, .. } => {
                let mut config = JoinConfig::default().with_name(name);
                // Where nothing can be stored, each visit is a new player.
                if let Ok(secret) = PlayerSecret::load_or_create_stored(SECRET) {
                    config = config.with_secret(secret);
                }
                let mut game = Game::join_page(rules(Setup::default()), config)?;
                game.client_mut().set_greeting(&Greeting {
                    password: password.clone(),
                    ..Greeting::default()
                })?;
                game
            }
            Launch::Alone => {
                let game;
                (game, self.world) = offline::start(name)?;
                game
            }
            Launch::Host => bail!("a page cannot host"),
        })
    }

    /// A browser is one player, under any name.
    fn identity(&mut self, _: &str) -> Result<PlayerSecret> {
        Ok(PlayerSecret::load_or_create_stored(SECRET)?)
    }

    fn import_identity(&mut self, _: &str, secret: &PlayerSecret) -> Result<String> {
        let storage = storage()?;
        let read = |name| storage.get_item(name).ok().flatten().unwrap_or_default();
        let old = format!("{}\n{}", read(OLD_SECRETS), read(SECRET));
        let written = storage
            .set_item(OLD_SECRETS, old.trim())
            .and_then(|()| storage.set_item(SECRET, &secret.to_text()));
        written.map_err(|_| anyhow!("the browser's storage is full"))?;
        Ok(String::new())
    }

    fn prompt(&mut self, question: &str, text: &str) -> Option<String> {
        window().prompt_with_message_and_default(question, text).ok().flatten()
    }

    fn read_settings(&self) -> Result<Option<String>> {
        Ok(storage().ok().and_then(|storage| storage.get_item(SETTINGS).ok()?))
    }

    fn write_settings(&mut self, text: &str) -> Result<()> {
        storage()?.set_item(SETTINGS, text).map_err(|_| anyhow!("the browser's storage is full"))
    }

    fn pad(&mut self) -> Pad {
        gamepads::read()
    }

    fn prefers_touch(&self) -> bool {
        window()
            .match_media("(pointer: coarse)")
            .ok()
            .flatten()
            .is_some_and(|query| query.matches())
    }

    fn hold_pointer(&mut self, _: &Context, holds: bool) {
        self.pointer.hold(holds);
    }

    fn pointer_motion(&mut self, _: &Context) -> Option<Vec2> {
        self.pointer.motion()
    }

    fn play(&mut self, mixer: &Mixer) {
        self.speaker.play(mixer);
    }

    fn begin(&mut self) {
        self.summary = None;
    }

    fn observe(&mut self, game: &Game<Controls>, failure: Option<&wakeline_net::Error>) {
        if let Some(world) = &mut self.world {
            world.save();
        }
        let (summary, reported) = self
            .summary
            .get_or_insert_with(|| (Summary::new(game.client().stats()), Instant::now()));
        summary.update(game.client());
        if reported.elapsed().as_millis() >= REPORT_MILLISECONDS {
            *reported = Instant::now();
            facts::write(&self.canvas, game, summary, failure);
        }
    }

    fn reload(&mut self) {
        _ = window().location().reload();
    }
}
