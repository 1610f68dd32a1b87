//! Draws a map of the islands around the player, north up, with the docks that their cargo is for.

use std::f32::consts::TAU;

use boatgame_rules::{Boat, Cargo, Flotsam, Island, Prop, Tag, Terrain, own_boat};
use eframe::egui::{Color32, Mesh, Pos2, Shape, Stroke, Ui, Vec2, vec2};
use wakeline::{Point, View, math};

use super::names::Names;
use crate::window::{
    camera::Camera,
    palette::{CORAL, CREAM, GOLD, GRASS, HIGH_GRASS, NAVY, SAND, SEA, TIMBER, ink},
    widgets::shadowed,
};

/// The screen's shorter side shows at least this many metres.
const LEAST_SPAN: f32 = 1300.0;
const COAST_CORNERS: u32 = 48;
const SCALE_METRES: f32 = 200.0;
const SHALLOWS: Color32 = Color32::from_rgb(58, 160, 178);

pub fn show(ui: &Ui, view: &View, camera: &Camera) {
    let rect = ui.max_rect();
    let painter = ui.painter();
    let terrain = Terrain::new(view.seed());
    let boat = view.me().and_then(|me| own_boat(view, me));
    let cargo =
        boat.and_then(|boat| view.get::<Cargo>(boat)).into_iter().flat_map(|cargo| &cargo.0);
    let stops: Vec<Island> = cargo
        .filter_map(|contract| terrain.island_in(contract.to))
        .chain(super::goal(view))
        .collect();
    let span = stops
        .iter()
        .map(|stop| 2.3 * stop.mooring().distance(camera.focus))
        .fold(LEAST_SPAN, f32::max)
        .min(3.0 * LEAST_SPAN);
    let scale = rect.size().min_elem() / span;
    let place =
        |point: Point| rect.center() + Vec2::from(point - camera.focus) * vec2(scale, -scale);

    painter.rect_filled(rect, 0, ink(SEA));
    let islands: Vec<_> =
        terrain.islands_near(camera.focus, rect.size().length() / 2.0 / scale + 150.0).collect();
    for island in &islands {
        for (colour, share, margin) in [
            (SHALLOWS, 1.0, 18.0),
            (ink(SAND), 1.0, 0.0),
            (ink(GRASS), 1.0, -9.0),
            (ink(HIGH_GRASS), 0.5, 0.0),
        ] {
            painter.add(outline(island, share, margin, colour, place));
        }
        let pier = [island.centre() + island.dock().root, island.mooring()];
        painter.line_segment(pier.map(place), Stroke::new(3.0, ink(TIMBER)));
    }
    for stop in &stops {
        painter.extend(Shape::dashed_line(
            &[rect.center(), place(stop.mooring())],
            Stroke::new(1.5, ink(GOLD)),
            7.0,
            6.0,
        ));
        painter.circle_stroke(place(stop.mooring()), 11.0, Stroke::new(3.0, ink(GOLD)));
    }
    for (actor, boat) in view.iter::<Boat>() {
        painter.circle_filled(
            place(boat.at),
            2.5,
            ink(if view.has_any(actor, Tag::BOT) { CREAM } else { CORAL }),
        );
    }
    for (_, (_, prop)) in view.query::<(&Flotsam, &Prop)>() {
        painter.circle(place(prop.at.point), 4.0, ink(GOLD), Stroke::new(1.0, ink(NAVY)));
    }
    // The player's stops come first, so that a name which would overlap is another island's.
    let is_stop = |island: &Island| stops.iter().any(|stop| stop.region() == island.region());
    let (first, others): (Vec<_>, Vec<_>) = islands.iter().partition(|island| is_stop(island));
    let mut names = Names::default();
    for island in first.into_iter().chain(others) {
        let below = island.centre() + [0.0, -island.coast(-glam::Vec2::Y) - 18.0];
        let size = if scale > 0.4 { 14.0 } else { 12.0 };
        names.write(
            ui,
            place(below) + vec2(0.0, size + 4.0),
            &island.name(),
            size,
            if is_stop(island) { GOLD } else { CREAM },
        );
    }

    let ahead =
        camera.pose().map_or(-Vec2::Y, |pose| vec2(pose.forward.x, -pose.forward.y).normalized());
    let arrow =
        [ahead * 12.0, ahead.rot90() * 7.0 - ahead * 7.0, ahead.rot90() * -7.0 - ahead * 7.0];
    painter.add(Shape::convex_polygon(
        arrow.map(|corner| rect.center() + corner).into(),
        ink(CORAL),
        Stroke::new(2.0, ink(CREAM)),
    ));
    let ruler = [0.0, SCALE_METRES * scale].map(|along| rect.left_top() + vec2(24.0 + along, 44.0));
    painter.line_segment(ruler, Stroke::new(2.0, ink(CREAM)));
    shadowed(
        ui,
        ruler[0].lerp(ruler[1], 0.5) - vec2(0.0, 4.0),
        &format!("{SCALE_METRES} m"),
        14.0,
        CREAM,
    );
}

/// Each line from an island's centre meets its coast once, so a fan covers it.
fn outline(
    island: &Island,
    share: f32,
    margin: f32,
    colour: Color32,
    place: impl Fn(Point) -> Pos2,
) -> Mesh {
    let mut mesh = Mesh::default();
    mesh.colored_vertex(place(island.centre()), colour);
    for corner in 0..COAST_CORNERS {
        let way = glam::Vec2::from(math::direction(corner as f32 * TAU / COAST_CORNERS as f32));
        mesh.colored_vertex(
            place(island.centre() + way * (island.coast(way) * share + margin)),
            colour,
        );
        mesh.add_triangle(0, 1 + corner, 1 + (corner + 1) % COAST_CORNERS);
    }
    mesh
}
