//! Shows a traveller in the page that the lobby serves.

use std::time::Duration;

use realm::{game::rules, traveller::Traveller};
use wakeline_net::{Game, JoinConfig, PlayerSecret};
use wasm_bindgen::prelude::*;

const FRAME_MS: i32 = 30;

pub(crate) fn main() {
    let window = web_sys::window().expect("it runs in a page");
    let body = window.document().and_then(|it| it.body()).expect("the page has a body");
    let join = || {
        let secret = PlayerSecret::load_or_create_stored("realm")?;
        Game::join_page(rules(), JoinConfig::default().with_secret(secret))
    };
    let (mut traveller, mut world) = (Traveller::new(join, Duration::from_secs(15)), String::new());
    let frame = Closure::<dyn FnMut()>::new(move || match traveller.frame() {
        Ok(Some(sight)) => {
            body.set_inner_text(&sight.to_string());
            if world != sight.world {
                let transport = traveller.game().and_then(Game::transport);
                web_sys::console::log_1(&format!("{sight}, by {transport:?}").into());
                world = sight.world;
            }
        }
        Ok(None) => {}
        Err(error) => body.set_inner_text(&error.to_string()),
    });
    let frame = frame.into_js_value();
    window
        .set_interval_with_callback_and_timeout_and_arguments_0(frame.unchecked_ref(), FRAME_MS)
        .expect("a page has timers");
}
