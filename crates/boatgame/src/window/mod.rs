//! The game in a window.

mod camera;
mod islands;
mod mesh;
mod models;
mod overlay;
mod renderer;
mod scene;

use std::time::Duration;

use anyhow::{Result, bail};
use eframe::egui::{self, Key, ViewportBuilder, ViewportCommand};
use overlay::Overlay;
use scene::Stage;
use wakeline::Stick;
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
pub fn run(game: Game<Stick>, stop: Stop) -> Result<bool> {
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
            let overlay = Overlay::new(&game);
            Ok(Box::new(App {
                game,
                stop,
                stage: Stage::new()?,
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
    game: Game<Stick>,
    stop: Stop,
    stage: Stage,
    overlay: Overlay,
    logbook: &'a mut Logbook,
    failure: &'a mut Option<wakeline_net::Error>,
}

impl eframe::App for App<'_> {
    fn logic(&mut self, context: &egui::Context, _frame: &mut eframe::Frame) {
        if let Err(error) = self.game.update(context.input(stick)) {
            self.failure.get_or_insert(error);
        }
        self.logbook.update(self.game.client());
        if self.failure.is_some() || self.stop.is_due() {
            context.send_viewport_cmd(ViewportCommand::Close);
        }
        context.request_repaint_after(HIDDEN_FRAME);
    }

    fn ui(&mut self, ui: &mut egui::Ui, _frame: &mut eframe::Frame) {
        let (rect, stats) = (ui.max_rect(), self.game.client().stats());
        let view = self.game.client_mut().view();
        let scene = self.stage.scene(&view, rect.aspect_ratio(), ui.input(|input| input.time));
        ui.painter().add(eframe::egui_wgpu::Callback::new_paint_callback(rect, scene));
        self.overlay.show(ui, &view, self.stage.camera(), stats);
        ui.ctx().request_repaint();
    }
}

fn stick(input: &egui::InputState) -> Stick {
    let keys = [
        [Key::A, Key::ArrowLeft],
        [Key::D, Key::ArrowRight],
        [Key::S, Key::ArrowDown],
        [Key::W, Key::ArrowUp],
    ];
    // A tap that began and ended within one slow frame counts for that frame.
    let [left, right, down, up] =
        keys.map(|keys| keys.iter().any(|&key| input.key_down(key) || input.key_pressed(key)));
    Stick::from_keys(left, right, down, up)
}
