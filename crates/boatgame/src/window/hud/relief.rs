//! Paints pictures of the land from above: each island for the sea chart, and a piece of coast for a treasure map.

use std::collections::BTreeMap;

use boatgame_rules::{Island, Terrain, TreasureMap};
use eframe::egui::{
    Color32, ColorImage, Rect, Stroke, StrokeKind, TextureHandle, TextureOptions, Ui, pos2, vec2,
};
use glam::Vec2;
use wakeline::Point;

use crate::window::palette::{
    CORAL, CREAM, GRASS, HIGH_GRASS, PLANK, ROCK, SAND, SEA, SHALLOWS, TIMBER, ink,
};

/// Metres to a pixel of an island's picture.
const ISLAND_GRAIN: f32 = 3.0;
/// So many are painted in one frame, so that opening the chart holds none up for long.
const ISLANDS_PER_FRAME: usize = 3;
/// A treasure map's width, in metres and in pixels.
const SCRAP_METRES: f32 = 190.0;
const SCRAP_PIXELS: usize = 160;

#[derive(Default)]
pub struct Reliefs {
    islands: BTreeMap<Point, TextureHandle>,
    /// With the spot that it shows, and its middle.
    scrap: Option<(Point, Vec2, TextureHandle)>,
}

impl Reliefs {
    /// `square` gives the place on the screen of a middle and a half-width in metres.
    pub fn show_islands(
        &mut self,
        ui: &Ui,
        islands: &[Island],
        square: impl Fn(Point, f32) -> Rect,
    ) {
        self.islands.retain(|centre, _| islands.iter().any(|it| it.centre() == *centre));
        let lacking = islands.iter().filter(|it| !self.islands.contains_key(&it.centre()));
        for island in Vec::from_iter(lacking.take(ISLANDS_PER_FRAME)) {
            let pixels = (2.0 * island.reach() / ISLAND_GRAIN) as usize;
            self.islands.insert(
                island.centre(),
                paint(ui, island, Vec2::ZERO, island.reach(), pixels, charted),
            );
        }
        for island in islands {
            if let Some(picture) = self.islands.get(&island.centre()) {
                show(ui, picture, square(island.centre(), island.reach()));
            }
        }
    }

    pub fn show_scrap(
        &mut self,
        ui: &Ui,
        terrain: &Terrain,
        map: &TreasureMap,
        rect: Rect,
    ) -> Option<()> {
        let spot = map.spot.point;
        if self.scrap.as_ref().is_none_or(|(shown, ..)| *shown != spot) {
            let island = terrain.island_at(spot)?;
            let shift = -25.0 * island.seaward(island.local(spot));
            let picture = paint(
                ui,
                &island,
                island.local(spot) + shift,
                SCRAP_METRES / 2.0,
                SCRAP_PIXELS,
                inked,
            );
            self.scrap = Some((spot, shift, picture));
        }
        let (_, shift, picture) = self.scrap.as_ref()?;
        show(ui, picture, rect);
        let painter = ui.painter();
        painter.rect_stroke(rect, 3, Stroke::new(3.0, ink(TIMBER)), StrokeKind::Middle);
        let cross = rect.center() + vec2(-shift.x, shift.y) * rect.width() / SCRAP_METRES;
        for arm in [vec2(6.0, 6.0), vec2(6.0, -6.0)] {
            painter.line_segment([cross - arm, cross + arm], Stroke::new(3.5, ink(CORAL)));
        }
        Some(())
    }
}

fn show(ui: &Ui, picture: &TextureHandle, rect: Rect) {
    ui.painter().image(
        picture.id(),
        rect,
        Rect::from_min_max(pos2(0.0, 0.0), pos2(1.0, 1.0)),
        Color32::WHITE,
    );
}

/// North is up. `colour` takes a height, and how steeply the ground rises eastward.
fn paint(
    ui: &Ui,
    island: &Island,
    middle: Vec2,
    half_width: f32,
    pixels: usize,
    colour: fn(f32, f32) -> Color32,
) -> TextureHandle {
    let grain = 2.0 * half_width / pixels as f32;
    let mut last = 0.0;
    let colours = (0..pixels * pixels).map(|index| {
        let [x, y] =
            [index % pixels, index / pixels].map(|it| (it as f32 + 0.5) * grain - half_width);
        let height = island.column(middle + Vec2::new(x, -y)).hill();
        let west = std::mem::replace(&mut last, height);
        colour(height, if index % pixels == 0 { 0.0 } else { (height - west) / grain })
    });
    ui.ctx().load_texture(
        "relief",
        ColorImage::new([pixels; 2], colours.collect()),
        TextureOptions::LINEAR,
    )
}

fn charted(height: f32, slope: f32) -> Color32 {
    let ramp = |low: f32, high: f32| ((height - low) / (high - low)).clamp(0.0, 1.0);
    match height {
        ..-0.6 => {
            ink(SEA).lerp_to_gamma(ink(SHALLOWS), ramp(-6.0, -1.0)).gamma_multiply(ramp(-6.0, -5.0))
        }
        ..0.0 => ink(SHALLOWS).lerp_to_gamma(ink(CREAM), 0.6),
        _ if slope.abs() > 1.3 => ink(ROCK),
        ..1.5 => ink(SAND),
        _ => ink(GRASS)
            .lerp_to_gamma(ink(HIGH_GRASS), (ramp(0.0, 35.0) + 0.5 * slope).clamp(0.0, 1.0)),
    }
}

fn inked(height: f32, slope: f32) -> Color32 {
    match height {
        ..-0.5 if (-2.4..-2.1).contains(&height) => ink(SAND).lerp_to_gamma(ink(PLANK), 0.3),
        ..-0.5 => ink(CREAM),
        ..0.15 => ink(TIMBER),
        _ => ink(SAND)
            .lerp_to_gamma(ink(PLANK), (0.15 + height / 50.0 + 0.25 * slope.abs()).min(1.0)),
    }
}
