//! Runs the game in a desktop window. It gives the window's code what a desktop does differently: hosting, files, input
//! and sound.

use std::{io::Write, path::PathBuf};

use anyhow::{Context as _, Result, bail};
use boatgame_rules::{Archive, Controls, Greeting, Token};
use eframe::egui::{Context, CursorGrab, Vec2, ViewportBuilder, ViewportCommand};
use wakeline_net::{DEFAULT_PORT, Game, PlayerSecret};

use super::{
    cli::{Join, Play, Shared},
    hosting::{self, Persistence, Storage},
    outlet,
    pads::{self, Pads},
    play,
    profile::Profiles,
    speaker::Speaker,
    stop::Stop,
    text_file,
};
use crate::{
    summary::Summary,
    window::{App, Launch, Mixer, Pad, Platform, Settings},
};

/// Each plays until the window closes, and gives false if there is no display.
pub fn host(arguments: &Play, shared: &Shared, stop: &Stop) -> Result<bool> {
    let launch = if arguments.listen.is_some() { Launch::Host } else { Launch::Alone };
    let greeting = Greeting { spectates: arguments.player.spectate, ..Greeting::default() };
    run(arguments, launch, arguments.player.name.clone(), greeting, shared, stop)
}

pub fn join(
    arguments: &Join,
    own: &Play,
    greeting: &Greeting,
    shared: &Shared,
    stop: &Stop,
) -> Result<bool> {
    let launch =
        Launch::Join { address: arguments.address.clone(), password: arguments.password.clone() };
    run(own, launch, arguments.player.name.clone(), greeting.clone(), shared, stop)
}

fn run(
    own: &Play,
    launch: Launch,
    name: Option<String>,
    greeting: Greeting,
    shared: &Shared,
    stop: &Stop,
) -> Result<bool> {
    if !may_have_display() {
        return Ok(false);
    }
    let mut desktop = Desktop {
        own,
        shared,
        first: (launch.clone(), greeting),
        persistence: None,
        stop: stop.clone(),
        pads: Pads::start(pads::mappings(shared)),
        speaker: None,
        has_pointer: false,
        summary: None,
        failure: None,
    };
    let (settings, trouble) = Settings::load(&desktop);
    let name = name.unwrap_or_else(|| settings.name.clone());
    let game = play::joined(desktop.launch(&launch, &name)?, stop)?;
    let greets = launch == Launch::Alone && !own.player.spectate;
    desktop.stop = stop.after(shared.seconds);

    let viewport = ViewportBuilder::default()
        .with_title("Boat Game")
        .with_inner_size([1280.0, 720.0])
        .with_min_inner_size([480.0, 320.0]);
    let outcome = eframe::run_native(
        "boatgame",
        eframe::NativeOptions { viewport, ..Default::default() },
        Box::new(|context| {
            let mut app = App::new(context, &mut desktop, settings, trouble, name)?;
            app.begin(launch, game, greets);
            Ok(Box::new(app))
        }),
    );
    desktop.close_world()?;
    match outcome {
        Ok(()) => {
            if let Some(failure) = desktop.failure {
                bail!(failure);
            }
            if let Some(summary) = &desktop.summary {
                writeln!(outlet::stdout(), "{summary}")?;
            }
            Ok(true)
        }
        Err(eframe::Error::WinitEventLoop(cause)) => {
            tracing::info!("cannot reach the display: {cause}");
            Ok(false)
        }
        Err(eframe::Error::Wgpu(cause)) => {
            tracing::info!("cannot draw: {cause}");
            bail!(
                "no usable graphics driver was found; install one for Vulkan, OpenGL, Metal or DirectX 12, or add --no-window"
            )
        }
        Err(cause) => bail!("cannot open a window: {cause}"),
    }
}

/// False where it is plain that no window can open.
fn may_have_display() -> bool {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    cfg!(any(windows, target_os = "macos"))
        || ["DISPLAY", "WAYLAND_DISPLAY", "WAYLAND_SOCKET"].into_iter().any(is_set)
}

struct Desktop<'a> {
    /// How to run a server of one's own.
    own: &'a Play,
    shared: &'a Shared,
    /// What the command line asked for. Its greeting goes to no other server.
    first: (Launch, Greeting),
    /// It saves the world of the game that is running, if that is this machine's.
    persistence: Option<Persistence>,
    stop: Stop,
    pads: Pads,
    speaker: Option<Speaker>,
    has_pointer: bool,
    summary: Option<Summary>,
    /// Why the last game ended, unless the player has gone on to another.
    failure: Option<String>,
}

impl Desktop<'_> {
    fn close_world(&mut self) -> Result<()> {
        match self.persistence.take() {
            Some(mut persistence) => persistence.finish(),
            None => Ok(()),
        }
    }

    fn settings_file(&self) -> Option<PathBuf> {
        self.shared.data_file("settings.toml")
    }
}

impl Platform for Desktop<'_> {
    fn launch(&mut self, launch: &Launch, name: &str) -> Result<Game<Controls>> {
        let greeting =
            if *launch == self.first.0 { self.first.1.clone() } else { Greeting::default() };
        let Play { listen, bots, world, .. } = self.own;
        self.close_world()?;
        let usual_port = DEFAULT_PORT.to_string();
        let address = match launch {
            Launch::Join { address, password } => {
                return play::connect(
                    address,
                    name,
                    &Greeting { password: password.clone(), ..greeting },
                    self.shared,
                );
            }
            Launch::Alone => None,
            Launch::Host => listen.as_deref().or(Some(&usual_port)),
        };
        let storage = Storage::of_player(self.own, "own", self.shared)?;
        let token = match &storage {
            Storage::Saved(world) => {
                self.identity(name).ok().map(|it| Token::of(it.key_for(world.identity.key())))
            }
            Storage::Unsaved(_) => None,
        };
        let (host, persistence) = hosting::start(address, storage, world, *bots, self.shared)?;
        host.server().world_mut().resource_mut::<Archive>().set_local_host(token);
        // The window says it too.
        _ = hosting::announce(&host, self.persistence.insert(persistence), &world.web);
        let mut game = host.play(name)?;
        game.client_mut().set_greeting(&greeting)?;
        Ok(game)
    }

    fn identity(&mut self, name: &str) -> Result<PlayerSecret> {
        Profiles::open(self.shared)?.get_or_create(name)
    }

    fn import_identity(&mut self, name: &str, secret: &PlayerSecret) -> Result<String> {
        let kept = Profiles::open(self.shared)?.import(name, secret)?;
        Ok(kept
            .map(|kept| format!("The old one is kept under the name \"{kept}\"."))
            .unwrap_or_default())
    }

    fn rename(&mut self, from: &str, to: &str) -> bool {
        // Where no secret can be kept, each login is a new player anyway.
        Profiles::open(self.shared).and_then(|profiles| profiles.rename(from, to)).unwrap_or(true)
    }

    fn read_settings(&self) -> Result<Option<String>> {
        let Some(path) = self.settings_file().filter(|path| path.exists()) else { return Ok(None) };
        text_file::read(&path).map(Some).with_context(|| format!("cannot use {}", path.display()))
    }

    fn write_settings(&mut self, text: &str) -> Result<()> {
        let path =
            self.settings_file().context("there is no data folder; name one with --data-dir")?;
        text_file::write(&path, text).with_context(|| format!("cannot use {}", path.display()))
    }

    fn pad(&mut self) -> Pad {
        self.pads.read()
    }

    fn hold_pointer(&mut self, context: &Context, holds: bool) {
        // X11 cannot lock the pointer, and macOS cannot confine it.
        let held =
            if cfg!(target_os = "macos") { CursorGrab::Locked } else { CursorGrab::Confined };
        // A lock holds the pointer where it is, which may be over another program.
        if holds && held == CursorGrab::Locked {
            context.send_viewport_cmd(ViewportCommand::CursorPosition(
                context.content_rect().center(),
            ));
        }
        context.send_viewport_cmd(ViewportCommand::CursorGrab(if holds {
            held
        } else {
            CursorGrab::None
        }));
        self.has_pointer = holds;
    }

    fn pointer_motion(&mut self, context: &Context) -> Option<Vec2> {
        self.has_pointer.then(|| context.input(|input| input.pointer.motion().unwrap_or_default()))
    }

    fn play(&mut self, mixer: &Mixer) {
        if self.speaker.is_none() {
            self.speaker = Some(Speaker::start(mixer.clone()));
        }
    }

    fn begin(&mut self) {
        self.summary = None;
        self.failure = None;
    }

    fn observe(&mut self, game: &Game<Controls>, failure: Option<&wakeline_net::Error>) {
        self.summary
            .get_or_insert_with(|| Summary::new(game.client().stats()))
            .update(game.client());
        self.failure = failure.map(ToString::to_string);
    }

    fn should_quit(&self) -> bool {
        self.stop.is_due()
    }
}
