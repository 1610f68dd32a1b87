//! Holds all that belongs to one game, from joining to its end. In each drawn frame it sends the player's input,
//! updates the client and draws the result.

use boatgame_rules::{
    Boat, Cargo, Chat, Controls, News, Notice, Paid, Puff, Trade, own_boat, ship_of,
};
use eframe::egui::{Context, Ui};
use wakeline_net::{Error, Game};

use super::{
    Launch, Mixer, Settings,
    devices::{Devices, Intent},
    hud::{Hud, HudContext},
    inspector::Inspector,
    player_input::PlayerInput,
    scene::{self, SceneBuilder, SceneOptions},
    settings::Quality,
    sound::Sound,
    storms::Storms,
};

pub struct ActiveGame {
    pub launch: Launch,
    pub game: Game<Controls>,
    /// The name with which it was joined.
    pub name: String,
    /// Why it has ended, if it has. Its last picture stays.
    pub failure: Option<Error>,
    pub player_input: PlayerInput,
    pub hud: Hud,
    pub inspector: Inspector,
    pub scene_builder: SceneBuilder,
}

impl ActiveGame {
    pub fn new(launch: Launch, game: Game<Controls>, name: String) -> Self {
        let stats = game.client().stats();
        Self {
            launch,
            game,
            name,
            failure: None,
            player_input: PlayerInput::default(),
            hud: Hud::new(stats),
            inspector: Inspector::new(stats),
            scene_builder: SceneBuilder::new(),
        }
    }

    pub fn has_joined(&self) -> bool {
        self.game.client().confirmed().player().is_some()
    }

    /// How many contracts the player and their boat carry, if they have a boat.
    pub fn cargo(&mut self) -> Option<usize> {
        // As predicted, because what was loaded a moment ago counts too.
        let view = self.game.client_mut().view();
        let me = view.me()?;
        let mut carriers = vec![own_boat(&view, me)?, me];
        carriers.dedup();
        Some(carriers.into_iter().filter_map(|it| view.get::<Cargo>(it)).map(|it| it.0.len()).sum())
    }

    pub fn steer(&mut self, context: &Context, intent: &Intent) {
        let controls = context.input(|input| {
            self.player_input.read(
                intent,
                input,
                self.game.client_mut(),
                self.scene_builder.camera(),
            )
        });
        self.update(controls);
    }

    pub fn update(&mut self, controls: Controls) {
        if self.failure.is_none() {
            self.game.set_added_link(self.inspector.added_link());
            self.failure = self.game.update(controls).err();
        }
    }

    /// `is_backdrop` has the camera circle, as behind the start screen.
    pub fn show_world(&mut self, ui: &Ui, quality: Quality, is_backdrop: bool, mixer: &Mixer) {
        let client = self.game.client_mut();
        let time = ui.input(|input| input.time);
        let puffs = client.take_messages::<Puff>();
        for puff in &puffs {
            mixer.play(Sound::of(puff.kind), self.scene_builder.camera().place(puff.at).length());
        }
        self.scene_builder.puffs.add(puffs, time);
        for Notice(text) in client.take_messages::<Notice>() {
            self.hud.refuse(&text, time);
        }
        for refusal in client.take_refusals::<Trade>() {
            self.hud.refuse(&refusal.reason, time);
        }
        for News(text) in client.take_messages::<News>() {
            self.hud.tell(&wakeline::plain_text(&text, boatgame_rules::MAX_CHAT_BYTES), time);
        }
        for line in client.take_messages::<Chat>() {
            self.hud.chat.add(&line, time);
        }
        for paid in client.take_messages::<Paid>() {
            self.hud.celebrate(paid, time);
            mixer.play(Some(Sound::Chime), 0.0);
        }

        let ghosts = if self.inspector.shows_ghosts {
            scene::ghosts(&client.confirmed())
        } else {
            Default::default()
        };
        let view = client.view();
        let speed = view
            .me()
            .and_then(|me| ship_of(&view, me))
            .map(|boat| boat.velocity.length() / Boat::TOP_SPEED);
        mixer.set_motor(speed.filter(|_| self.failure.is_none() && !is_backdrop));
        let options = SceneOptions {
            player_input: &self.player_input,
            ghosts: &ghosts,
            aspect: ui.max_rect().aspect_ratio(),
            time,
            quality,
            is_backdrop,
        };
        let scene = self.scene_builder.scene(&view, &options);
        ui.painter().add(eframe::egui_wgpu::Callback::new_paint_callback(ui.max_rect(), scene));
        Storms::around(&view, self.scene_builder.camera().focus).show_rain(ui, time);
    }

    pub fn show_hud(
        &mut self,
        ui: &Ui,
        intent: &Intent,
        devices: &mut Devices,
        settings: &Settings,
        mixer: &Mixer,
    ) {
        let context = HudContext {
            camera: self.scene_builder.camera(),
            intent,
            settings,
            transport: self.game.transport(),
            mixer,
        };
        self.hud.show(ui, self.game.client_mut(), devices, &context);
    }
}
