//! The window's main loop. It moves between the menus and the game, and decides which of them gets the player's input.

use std::time::Duration;

use boatgame_rules::{Boat, Controls};
use eframe::egui::{self, Context, CursorIcon, Event, Key, Ui, ViewportCommand};
use wakeline::Disconnect;
use wakeline_net::{Error, Game};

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
    name: String,
    active: Option<ActiveGame>,
    menus: Menus,
    devices: Devices,
    mixer: Mixer,
    frame_timer: FrameTimer,
    /// Whether the page has been hidden since it last drew a game that was going on.
    was_hidden: bool,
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
            was_hidden: false,
        })
    }

    /// With `greets` the start screen comes first.
    pub fn begin(&mut self, launch: Launch, game: Game<Controls>, greets: bool) {
        self.active = Some(ActiveGame::new(launch, game, self.name.clone()));
        self.menus.open(greets.then_some(Menu::Start));
    }

    pub fn launch(&mut self, launch: Launch, greets: bool) {
        // First, so that its port is free.
        self.active = None;
        match self.platform.launch(&launch, &self.name) {
            Ok(game) => self.begin(launch, game, greets),
            Err(error) => self.menus.open(Some(Menu::failed(launch, &error))),
        }
    }

    fn handle_choice(&mut self, choice: Choice, context: &Context) {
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
            Choice::Reload => self.platform.reload(),
            Choice::Quit => context.send_viewport_cmd(ViewportCommand::Close),
        }
    }

    /// Opens the screen for a game that has just ended, unless it can go on unasked.
    fn handle_game_end(&mut self) {
        let Some(ActiveGame { launch, failure, game, .. }) = &self.active else { return };
        let was_hidden = std::mem::take(&mut self.was_hidden);
        match failure {
            Some(_) if matches!(self.menus.current(), Some(Menu::Ended { .. })) => {}
            Some(Error::NoServer) => self.launch(Launch::Alone, false),
            // A browser may stop a hidden page for longer than the server waits.
            Some(Error::Disconnected(Disconnect::TimedOut | Disconnect::Forgotten))
                if was_hidden =>
            {
                self.launch(launch.clone(), false)
            }
            Some(error) => self.menus.open(Some(Menu::ended(launch.clone(), error))),
            None => self.was_hidden = was_hidden && game.client().is_reconnecting(),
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
            return;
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
        }
    }
}

impl eframe::App for App<'_> {
    fn raw_input_hook(&mut self, _: &Context, input: &mut egui::RawInput) {
        self.devices.take_pad(self.platform.pad(), self.menus.current().is_some(), input);
    }

    fn logic(&mut self, context: &Context, _: &mut eframe::Frame) {
        if context.input(|input| input.viewport().visible() == Some(false)) {
            self.was_hidden = IN_BROWSER;
            self.mixer.set_volume(0.0);
            if let Some(active) = &mut self.active {
                active.update(Controls::default());
            }
        }
        if self.platform.should_quit() {
            context.send_viewport_cmd(ViewportCommand::Close);
        }
        context.request_repaint_after(HIDDEN_FRAME);
    }

    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        let began = web_time::Instant::now();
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
            };
            let name = self.name.clone();
            let choice = self.menus.show(ui, &menu_context, &mut self.settings, &mut self.name);
            if self.name != name {
                self.settings.name.clone_from(&self.name);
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

    fn clear_color(&self, _: &egui::Visuals) -> [f32; 4] {
        ink(SEA).to_normalized_gamma_f32()
    }
}
