//! The game in a window.

mod camera;
mod hands;
mod inspector;
mod islands;
mod mesh;
mod mesher;
mod models;
mod overlay;
mod prompts;
mod puffs;
mod renderer;
mod scene;

use std::time::Duration;

use anyhow::{Result, bail};
use boatgame_rules::{Controls, Notice};
use eframe::egui::{self, ViewportBuilder, ViewportCommand};
use hands::Hands;
use inspector::Inspector;
use overlay::Overlay;
use scene::Stage;
use wakeline_net::Game;

use crate::{logbook::Logbook, stop::Stop};

/// How often a hidden window reads its game, which keeps the connection alive.
const HIDDEN_FRAME: Duration = Duration::from_millis(50);

/// False where it is plain that no window can open.
pub fn may_have_display() -> bool {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    cfg!(any(windows, target_os = "macos"))
        || ["DISPLAY", "WAYLAND_DISPLAY", "WAYLAND_SOCKET"].into_iter().any(is_set)
}

/// Plays until the window closes. Gives false if there turns out to be no display.
pub fn run(game: Game<Controls>, stop: Stop) -> Result<bool> {
    let viewport = ViewportBuilder::default()
        .with_title("Boat Game")
        .with_inner_size([1280.0, 720.0])
        .with_min_inner_size([480.0, 320.0]);
    let options = eframe::NativeOptions {
        viewport,
        depth_buffer: renderer::DEPTH_BITS,
        ..Default::default()
    };
    let (mut failure, mut logbook) = (None, Logbook::new(game.client().stats()));
    let outcome = eframe::run_native(
        "boatgame",
        options,
        Box::new(|context| {
            renderer::install(
                context.wgpu_render_state.as_ref().ok_or("the window has no renderer")?,
            );
            let (overlay, inspector) = (Overlay::new(&game), Inspector::new(game.client().stats()));
            Ok(Box::new(App {
                game,
                stop,
                stage: Stage::new()?,
                hands: Hands::default(),
                inspector,
                overlay,
                logbook: &mut logbook,
                failure: &mut failure,
            }))
        }),
    );
    match outcome {
        Ok(()) => {
            failure.map_or(Ok(()), Err)?;
            logbook.print()?;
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

struct App<'a> {
    game: Game<Controls>,
    stop: Stop,
    stage: Stage,
    hands: Hands,
    overlay: Overlay,
    inspector: Inspector,
    logbook: &'a mut Logbook,
    failure: &'a mut Option<wakeline_net::Error>,
}

impl eframe::App for App<'_> {
    fn logic(&mut self, context: &egui::Context, _frame: &mut eframe::Frame) {
        let controls = self.hands.read(
            context,
            self.game.client_mut(),
            self.stage.camera(),
            self.inspector.is_open,
        );
        if let Err(error) = self.game.update(controls) {
            self.failure.get_or_insert(error);
        }
        self.logbook.update(self.game.client());
        if self.failure.is_some() || self.stop.is_due() {
            context.send_viewport_cmd(ViewportCommand::Close);
        }
        context.request_repaint_after(HIDDEN_FRAME);
    }

    fn ui(&mut self, ui: &mut egui::Ui, _frame: &mut eframe::Frame) {
        let (client, rect, time) =
            (self.game.client_mut(), ui.max_rect(), ui.input(|input| input.time));
        let (stats, ghosts) = (
            client.stats(),
            self.inspector.shows_ghosts.then(|| scene::ghosts(&client.confirmed())),
        );
        self.stage.puffs.add(client.take_messages(), time);
        client
            .take_messages()
            .into_iter()
            .for_each(|Notice(text)| self.overlay.notify(&text, time));

        self.overlay.is_reconnecting = client.is_reconnecting();
        let view = client.view();
        let scene = self.stage.scene(
            &view,
            &self.hands,
            &ghosts.unwrap_or_default(),
            rect.aspect_ratio(),
            time,
        );
        ui.painter().add(eframe::egui_wgpu::Callback::new_paint_callback(rect, scene));
        self.overlay.show(ui, &view, self.stage.camera(), stats, self.hands.has_mouse);
        self.hands.offer_capture(ui);
        self.inspector.show(ui, client, self.stage.camera().pose(), !self.hands.has_mouse);
        self.game.set_added_link(self.inspector.added_link());
        ui.ctx().request_repaint();
    }
}
