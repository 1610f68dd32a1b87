//! One game, from joining to its end.

use boatgame_rules::{Boat, Chat, Controls, Notice, Paid, Puff};
use eframe::egui::{Context, Ui};
use wakeline_net::{Error, Game};

use super::{
    Launch, Mixer, Settings,
    devices::{Devices, Intent},
    hands::Hands,
    hud::{Hud, Situation},
    inspector::Inspector,
    scene::{self, Sight, Stage},
    settings::Quality,
    sound::Sound,
};

pub struct Voyage {
    pub launch: Launch,
    pub game: Game<Controls>,
    /// The name with which it was joined.
    pub name: String,
    /// Why it has ended, if it has. Its last picture stays.
    pub failure: Option<Error>,
    pub hands: Hands,
    pub hud: Hud,
    pub inspector: Inspector,
    pub stage: Stage,
}

impl Voyage {
    pub fn new(launch: Launch, game: Game<Controls>, name: String) -> Self {
        let stats = game.client().stats();
        Self {
            launch,
            game,
            name,
            failure: None,
            hands: Hands::default(),
            hud: Hud::new(stats),
            inspector: Inspector::new(stats),
            stage: Stage::new(),
        }
    }

    pub fn has_joined(&self) -> bool {
        self.game.client().confirmed().player().is_some()
    }

    pub fn steer(&mut self, context: &Context, intent: &Intent) {
        let controls = context.input(|input| {
            self.hands.read(intent, input, self.game.client_mut(), self.stage.camera())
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
        let (client, time) = (self.game.client_mut(), ui.input(|input| input.time));
        let puffs = client.take_messages::<Puff>();
        for puff in &puffs {
            mixer.play(Sound::of(puff.kind), self.stage.camera().place(puff.at).length());
        }
        self.stage.puffs.add(puffs, time);
        client
            .take_messages::<Notice>()
            .iter()
            .for_each(|Notice(text)| self.hud.refuse(text, time));
        client.take_messages::<Chat>().into_iter().for_each(|line| self.hud.chat.add(&line, time));
        for paid in client.take_messages::<Paid>() {
            self.hud.celebrate(&paid, time);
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
            .and_then(|me| view.get::<Boat>(me))
            .map(|boat| boat.velocity.length() / Boat::TOP_SPEED);
        mixer.set_motor(speed.filter(|_| self.failure.is_none() && !is_backdrop));
        let sight = Sight {
            hands: &self.hands,
            ghosts: &ghosts,
            aspect: ui.max_rect().aspect_ratio(),
            time,
            quality,
            is_backdrop,
        };
        let scene = self.stage.scene(&view, &sight);
        ui.painter().add(eframe::egui_wgpu::Callback::new_paint_callback(ui.max_rect(), scene));
    }

    pub fn show_hud(
        &mut self,
        ui: &Ui,
        intent: &Intent,
        devices: &mut Devices,
        settings: &Settings,
        mixer: &Mixer,
    ) {
        let situation = Situation {
            camera: self.stage.camera(),
            intent,
            settings,
            transport: self.game.transport(),
            mixer,
        };
        self.hud.show(ui, self.game.client_mut(), devices, &situation);
    }
}
