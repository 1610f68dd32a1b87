//! Shows a compass that names the place to go to next, and points to it.

use std::f32::consts::{FRAC_PI_2, FRAC_PI_4, FRAC_PI_8};

use eframe::egui::{Align2, FontId, Sense, Shape, Stroke, Ui, Vec2, vec2};
use wakeline::{View, math};

use crate::window::{
    camera::Camera,
    goal::goal,
    palette::{CREAM, GOLD, MIST, ink},
    widgets::{sign, text},
};

/// Anticlockwise from the x axis.
const POINTS: [&str; 8] = ["E", "NE", "N", "NW", "W", "SW", "S", "SE"];
/// The strip shows this far to each side.
const SPAN: f32 = FRAC_PI_2;
const WIDTH: f32 = 340.0;

pub fn show(ui: &Ui, view: &View, camera: &Camera) -> Option<()> {
    let (goal, pose) = goal(view).zip(camera.pose())?;
    let [x, y] = goal.at - camera.focus;
    let facing = math::atan2(pose.forward.y, pose.forward.x);
    // On a phone that lies on its side, the purse and the buttons are beside it.
    let screen = ui.max_rect().size();
    let width = WIDTH.min(screen.x - if screen.x > screen.y { 260.0 } else { 48.0 });
    sign(ui, "compass", Align2::CENTER_TOP, Vec2::ZERO, |ui| {
        let (response, painter) = ui.allocate_painter(vec2(width, 32.0), Sense::hover());
        let place =
            |turn: f32| response.rect.center_top() - vec2(turn / SPAN * (width / 2.0 - 12.0), 0.0);
        for step in 0..16_u8 {
            let bearing = f32::from(step) * FRAC_PI_8;
            let is_point = step % 2 == 0;
            let turn = math::wrap_angle(bearing - facing);
            if turn.abs() >= SPAN {
                continue;
            }
            let top = place(turn);
            if is_point {
                painter.text(
                    top,
                    Align2::CENTER_TOP,
                    POINTS[(bearing / FRAC_PI_4).round() as usize],
                    FontId::proportional(13.0),
                    ink(MIST),
                );
            } else {
                painter.line_segment(
                    [top + vec2(0.0, 4.0), top + vec2(0.0, 11.0)],
                    Stroke::new(1.0, ink(MIST)),
                );
            }
        }
        // Off the strip, it points the way to turn.
        let turn = math::wrap_angle(math::atan2(y, x) - facing);
        let tip = if turn.abs() < SPAN { -Vec2::Y } else { Vec2::X * -turn.signum() };
        let centre = place(turn.clamp(-SPAN, SPAN)) + vec2(0.0, 24.0);
        let corners = [tip * 8.0, tip.rot90() * 8.0 - tip * 6.0, tip.rot90() * -8.0 - tip * 6.0];
        painter.add(Shape::convex_polygon(
            corners.map(|corner| centre + corner).into(),
            ink(GOLD),
            Stroke::NONE,
        ));
        ui.set_max_width(width);
        ui.vertical_centered(|ui| ui.label(text(goal.words, 18.0, CREAM)));
    });
    Some(())
}
