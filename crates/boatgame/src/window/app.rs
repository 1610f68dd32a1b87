//! The window's main loop. It moves between the menus and the game, and decides which of them gets the player's input.

use std::time::Duration;

use boatgame_rules::{Boat, Controls};
use eframe::egui::{self, Context, CursorIcon, Event, Key, Ui, ViewportCommand};
use wakeline_net::{Error, Game, PlayerSecret};

use super::{
    IN_BROWSER, Launch, Mixer, Platform, Settings,
    active_game::ActiveGame,
    devices::{Action, Device, Devices, Intent},
    menus::{Choice, Menu, MenuContext, Menus},
    pace::FrameTimer,
    palette::{SEA, ink},
    renderer,
    settings::Quality,
    widgets,
};
use crate::{
    NO_IDENTITY,
    comeback::{Comeback, Progress},
};

/// How long to keep trying a server that has gone.
const PATIENCE: Duration = Duration::from_secs(30 * 60);
/// How often a hidden window reads its game, which keeps the connection alive.
const HIDDEN_FRAME: Duration = Duration::from_millis(50);

pub struct App<'a> {
    platform: &'a mut dyn Platform,
    settings: Settings,
    /// The settings as they were last read or written.
    saved: Settings,
    /// Why the settings are not saved, if they are not.
    trouble: Option<String>,
    usual_quality: Quality,
    /// As it is typed, and as the platform last heard it.
    name: String,
    settled_name: String,
    active: Option<ActiveGame>,
    /// The last server that let the player in. Only that one is waited for.
    last_joined: Option<Launch>,
    comeback: Option<Comeback>,
    /// What to tell the player once they are in the game.
    news: Option<String>,
    menus: Menus,
    devices: Devices,
    mixer: Mixer,
    frame_timer: FrameTimer,
    /// Whether the last pass of the loop drew a frame.
    has_drawn: bool,
}

impl<'a> App<'a> {
    pub fn new(
        context: &eframe::CreationContext,
        platform: &'a mut dyn Platform,
        settings: Settings,
        trouble: Option<String>,
        name: String,
    ) -> Result<Self, &'static str> {
        let graphics = context.wgpu_render_state.as_ref().ok_or("the window has no renderer")?;
        renderer::install(graphics);
        widgets::install_style(&context.egui_ctx);
        let mut devices = Devices::default();
        devices.last_used = if platform.prefers_touch() { Device::Touch } else { Device::Keyboard };
        let usual_quality = match graphics.adapter.get_info().device_type {
            wgpu::DeviceType::Cpu => Quality::Low,
            _ if platform.prefers_touch() => Quality::Medium,
            _ => Quality::High,
        };
        let saved = settings.clone();
        let menus = Menus::default();
        let mixer = Mixer::default();
        Ok(Self {
            news: trouble.clone().or(settings.clash()),
            settled_name: name.clone(),
            last_joined: None,
            comeback: None,
            platform,
            settings,
            saved,
            trouble,
            usual_quality,
            name,
            active: None,
            menus,
            devices,
            mixer,
            frame_timer: FrameTimer::new(),
            has_drawn: true,
        })
    }

    /// With `greets` the start screen comes first.
    pub fn begin(&mut self, launch: Launch, game: Game<Controls>, greets: bool) {
        self.platform.begin();
        self.active = Some(ActiveGame::new(launch, game, self.name.clone()));
        self.menus.open(greets.then_some(Menu::Start));
    }

    pub fn launch(&mut self, launch: Launch, greets: bool) {
        // First, so that its port is free.
        self.active = None;
        self.comeback = None;
        match self.platform.launch(&launch, &self.name) {
            Ok(game) => self.begin(launch, game, greets),
            Err(error) => self.menus.open(Some(Menu::failed(launch, &error))),
        }
    }

    /// A name that is changed during play, or the first that a player gives, is the same player's. One that is typed
    /// on the start screen over another is someone else's.
    fn settle_name(&mut self, is_renaming: bool) {
        if self.name != self.settled_name {
            let is_same_player = is_renaming || self.settled_name.trim().is_empty();
            if is_same_player
                && !self.platform.rename(&self.settled_name, &self.name)
                && is_renaming
            {
                self.news = Some("Another player on this machine has that name.".into());
                self.name.clone_from(&self.settled_name);
            }
            self.settled_name.clone_from(&self.name);
            self.settings.name.clone_from(&self.name);
        }
    }

    fn go_home(&mut self, is_confirmed: bool) {
        let Some(active) = &mut self.active else { return };
        match active.cargo() {
            Some(cargo @ 1..) if !is_confirmed => self.menus.open(Some(Menu::Home { cargo })),
            _ => {
                active.player_input.goes_home = true;
                self.menus.open(None);
            }
        }
    }

    fn export_identity(&mut self, context: &Context) -> anyhow::Result<String> {
        let text = self.platform.identity(&self.name)?.to_text();
        if IN_BROWSER {
            self.platform.prompt("Copy this, and show it to nobody:", &text);
            return Ok(String::new());
        }
        context.copy_text(text);
        Ok("It is on the clipboard.".into())
    }

    fn import_identity(&mut self, typed: String) -> anyhow::Result<String> {
        let pasted =
            if IN_BROWSER { self.platform.prompt("Paste the identity:", "") } else { Some(typed) };
        let Some(pasted) = pasted else { return Ok(String::new()) };
        let secret = PlayerSecret::from_text(&pasted).ok_or(anyhow::anyhow!(NO_IDENTITY))?;
        let note = self.platform.import_identity(&self.name, &secret)?;
        let done = format!("You now have that identity. {note}");
        // A server knows it only from a new login.
        if let Some(launch @ Launch::Join { .. }) = self.active.as_ref().map(|it| it.launch.clone())
        {
            self.launch(launch, false);
            self.news = Some(done.clone());
        }
        Ok(done)
    }

    fn handle_choice(&mut self, choice: Choice, context: &Context) {
        let told = |outcome: anyhow::Result<String>| {
            outcome.unwrap_or_else(|error| format!("Not done: {error:#}."))
        };
        let running = self.active.as_ref().filter(|active| active.failure.is_none());
        match choice {
            // A new name takes a new login, which a host's guests would not survive.
            Choice::Resume => {
                match running.filter(|it| it.name != self.name && it.launch != Launch::Host) {
                    Some(active) => self.launch(active.launch.clone(), false),
                    None => self.menus.open(None),
                }
            }
            Choice::Launch(Launch::Host) => {
                self.launch(Launch::Host, false);
                if self.active.is_some() {
                    self.menus.open(Some(Menu::Hosting));
                }
            }
            Choice::Launch(launch) => self.launch(launch, false),
            Choice::StartScreen if running.is_some_and(|it| it.launch == Launch::Alone) => {
                self.menus.open(Some(Menu::Start))
            }
            Choice::StartScreen => self.launch(Launch::Alone, true),
            Choice::AskHome => self.go_home(false),
            Choice::GoHome => self.go_home(true),
            Choice::Inspect => {
                if let Some(active) = &mut self.active {
                    active.inspector.is_open = true;
                }
                self.menus.open(None);
            }
            Choice::ExportIdentity => {
                let answer = told(self.export_identity(context));
                self.menus.answer(answer);
            }
            Choice::ImportIdentity(typed) => {
                let answer = told(self.import_identity(typed));
                self.menus.answer(answer);
            }
            Choice::Reload => self.platform.reload(),
            Choice::Quit => context.send_viewport_cmd(ViewportCommand::Close),
        }
    }

    /// Opens the screen for a game that has just ended, and joins its server again once that is back.
    fn handle_game_end(&mut self) {
        let Some(active @ ActiveGame { launch, failure: Some(error), .. }) = &self.active else {
            return;
        };
        let launch = launch.clone();
        if matches!(error, Error::NoServer) {
            self.launch(Launch::Alone, false);
            self.news.get_or_insert("This page has no server, so you play offline.".into());
        } else if !matches!(self.menus.current(), Some(Menu::Ended { .. })) {
            if active.has_joined() && matches!(launch, Launch::Join { .. }) {
                self.last_joined = Some(launch.clone());
            }
            let had_joined = self.last_joined.as_ref() == Some(&launch);
            // A name that was half typed is no player's.
            self.name.clone_from(&self.settled_name);
            self.comeback = Comeback::after(error, PATIENCE).filter(|_| had_joined);
            self.menus.open(Some(Menu::ended(launch, error)));
        } else if let Some(comeback) = &mut self.comeback {
            match comeback.poll(|| self.platform.launch(&launch, &self.name)) {
                Progress::Waiting => return,
                Progress::Back(game) => self.begin(launch, *game, false),
                Progress::Refused(error) => self.menus.open(Some(Menu::failed(launch, &error))),
                Progress::GaveUp => {}
            }
            self.comeback = None;
        }
    }

    fn save_settings(&mut self) {
        if self.trouble.is_none() && self.settings != self.saved {
            self.saved = self.settings.clone();
            self.trouble = self
                .settings
                .save(self.platform)
                .err()
                .map(|error| format!("The settings are not saved: {error:#}"));
        }
    }

    fn read_intent(&mut self, context: &Context) -> (Intent, bool) {
        let motion = self.platform.pointer_motion(context);
        let is_playing = self.menus.current().is_none()
            && self.active.as_ref().is_some_and(ActiveGame::has_joined);
        let lets_go = context.input(|input| {
            input.key_pressed(Key::F3) || input.events.contains(&Event::WindowFocused(false))
        });
        if motion.is_some() && (lets_go || !is_playing) {
            self.platform.hold_pointer(context, false);
        }
        if !is_playing {
            self.devices.lift_fingers();
            return (Intent::default(), false);
        }
        (self.devices.read(context, &self.settings, motion), motion.is_some())
    }

    fn play(&mut self, ui: &mut Ui, intent: &Intent, has_pointer: bool) {
        let Some(active) = &mut self.active else { return };
        active.steer(ui.ctx(), intent);
        self.platform.observe(&active.game, active.failure.as_ref());
        if !active.has_joined() {
            return;
        }
        let is_backdrop = self.menus.is_before_play();
        active.show_world(
            ui,
            self.settings.quality.unwrap_or(self.usual_quality),
            is_backdrop,
            &self.mixer,
        );
        if self.menus.current().is_some() {
            active.hud.hide();
            return;
        }
        if let Some(news) = self.news.take() {
            active.hud.tell(&news, ui.input(|input| input.time));
        }
        let was_covered = active.hud.is_covering();
        active.show_hud(ui, intent, &mut self.devices, &self.settings, &self.mixer);
        let is_clicked = ui.allocate_rect(ui.max_rect(), egui::Sense::CLICK).clicked();
        let is_due = is_clicked || (active.player_input.has_landed && !active.inspector.is_open);
        if is_due && !has_pointer && self.devices.last_used == Device::Keyboard {
            self.platform.hold_pointer(ui.ctx(), true);
        }
        if has_pointer {
            ui.ctx().set_cursor_icon(CursorIcon::None);
        }
        active.inspector.show(
            ui,
            active.game.client_mut(),
            active.scene_builder.camera().pose(),
            !has_pointer,
        );
        if intent.pressed.contains(Action::PAUSE) && !was_covered {
            self.menus.open(Some(Menu::Pause));
        } else if intent.pressed.contains(Action::HOME) {
            self.go_home(false);
        }
    }
}

impl eframe::App for App<'_> {
    fn raw_input_hook(&mut self, _: &Context, input: &mut egui::RawInput) {
        self.devices.take(
            self.platform.pad(),
            &self.settings,
            self.menus.current().is_some(),
            input,
        );
    }

    fn logic(&mut self, context: &Context, _: &mut eframe::Frame) {
        // Wayland never says that a window is hidden. It only stops asking for frames.
        if !std::mem::take(&mut self.has_drawn) {
            self.mixer.set_volume(0.0);
            if let Some(active) = &mut self.active {
                active.update(Controls::default());
                self.platform.observe(&active.game, active.failure.as_ref());
            }
            self.handle_game_end();
        }
        if self.platform.should_quit() {
            context.send_viewport_cmd(ViewportCommand::Close);
        }
        context.request_repaint_after(HIDDEN_FRAME);
    }

    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        let began = web_time::Instant::now();
        self.has_drawn = true;
        let (intent, has_pointer) = self.read_intent(ui.ctx());
        let was_in_menu = self.menus.current().is_some();
        self.play(ui, &intent, has_pointer);
        self.handle_game_end();

        let is_joining = self
            .active
            .as_ref()
            .is_some_and(|active| !active.has_joined() && active.failure.is_none());
        // The key that opened a menu must not also close it.
        if was_in_menu || is_joining {
            let menu_context = MenuContext {
                game: self.active.as_ref().map(|active| &active.game),
                is_joining,
                usual_quality: self.usual_quality,
                trouble: self.trouble.as_deref(),
                is_offline: self
                    .active
                    .as_ref()
                    .is_some_and(|active| active.launch == Launch::Alone),
                is_waiting: self.comeback.is_some(),
                sets_off: self.devices.has_pressed(Action::AHEAD),
            };
            let menu = self.menus.current().cloned();
            let choice = self.menus.show(ui, &menu_context, &mut self.settings, &mut self.name);
            if choice.is_some() || self.menus.current() != menu.as_ref() {
                self.settle_name(menu == Some(Menu::Pause));
            }
            if let Some(choice) = choice {
                self.handle_choice(choice, ui.ctx());
            }
        }
        if !ui.input(|input| input.pointer.any_down()) {
            self.save_settings();
        }
        self.mixer.set_volume(self.settings.volume);
        self.platform.play(&self.mixer);
        let boats = self
            .active
            .as_ref()
            .map_or(0, |it| it.game.client().confirmed().iter::<Boat>().count());
        self.frame_timer.count(began.elapsed(), boats);
        ui.ctx().request_repaint();
    }

    fn on_exit(&mut self) {
        self.settle_name(self.menus.current() == Some(&Menu::Pause));
        self.save_settings();
    }

    fn clear_color(&self, _: &egui::Visuals) -> [f32; 4] {
        ink(SEA).to_normalized_gamma_f32()
    }
}
