//! All that is drawn flat: the sights, health, the score, and what has just happened.

use std::time::Duration;

use arena::{
    rounds::{Death, KILLS_TO_WIN, Score},
    senses::Noise,
    soldier::{FULL_HEALTH, ROCKET_RELOAD, Soldier, Team},
    weapons::Sign,
};
use macroquad::prelude::*;
use wakeline::{View, math};
use wakeline_rapier::Part;

use crate::scene::colour;

const HELP: &str =
    "Click to play. WASD, Space, mouse. Left: rifle. Right: rocket. Tab: score. Esc: mouse";

/// Each thing has the time at which it happened.
#[derive(Default)]
pub struct Hud {
    hit: Option<(f64, Part)>,
    health: u8,
    hurt: Option<f64>,
    noise: Option<(f64, Noise)>,
    deaths: Vec<(f64, Death)>,
}

/// `align` is the share of the text that lies left of `x`.
pub fn write(text: &str, [x, y]: [f32; 2], align: f32, size: u16, colour: Color) {
    let x = x - measure_text(text, None, size, 1.0).width * align;
    draw_text(text, x + 1.5, y + 1.5, size.into(), BLACK);
    draw_text(text, x, y, size.into(), colour);
}

fn draw_bar(label: &str, y: f32, share: f32, colour: Color) {
    draw_rectangle(20.0, y, 200.0, 20.0, Color::new(0.0, 0.0, 0.0, 0.5));
    draw_rectangle(20.0, y, 200.0 * share, 20.0, colour);
    write(label, [26.0, y + 16.0], 0.0, 20, WHITE);
}

/// From 1 down to 0, in so many seconds after a time.
fn fade(since: f64, seconds: f64) -> f32 {
    (1.0 - (get_time() - since) / seconds).max(0.0) as f32
}

impl Hud {
    pub fn take_news(
        &mut self,
        me: &Soldier,
        signs: &[Sign],
        deaths: Vec<Death>,
        mut noises: Vec<Noise>,
    ) {
        for sign in signs {
            if let &Sign::Hit { by, part } = sign
                && by == me.number
            {
                self.hit = Some((get_time(), part));
            }
        }
        if std::mem::replace(&mut self.health, me.health) > me.health {
            self.hurt = Some(get_time());
        }
        self.noise = noises.pop().map(|noise| (get_time(), noise)).or(self.noise.take());
        self.deaths.retain(|&(since, _)| fade(since, 5.0) > 0.0);
        self.deaths.extend(deaths.into_iter().map(|death| (get_time(), death)));
    }

    pub fn draw(&self, view: &View<'_>, me: &Soldier, yaw: f32) {
        let (width, height, score) = (screen_width(), screen_height(), view.global::<Score>());
        let middle = vec2(width, height) / 2.0;
        let blood =
            if me.is_alive() { self.hurt.map_or(0.0, |since| fade(since, 0.4)) } else { 1.0 };
        draw_rectangle(0.0, 0.0, width, height, Color::new(0.7, 0.0, 0.0, 0.3 * blood));
        self.draw_sights(middle, yaw);
        draw_bar(
            "Health",
            height - 64.0,
            f32::from(me.health) / f32::from(FULL_HEALTH),
            colour(me.team),
        );
        draw_bar(
            "Rocket",
            height - 38.0,
            1.0 - f32::from(me.rocket_reload) / f32::from(ROCKET_RELOAD),
            ORANGE,
        );

        for (team, x, align) in [(Team::Red, -20.0, 1.0), (Team::Blue, 20.0, 0.0)] {
            write(
                &score.kills[team as usize].to_string(),
                [middle.x + x, 40.0],
                align,
                48,
                colour(team),
            );
        }
        let [red, blue] = score.rounds_won;
        write(
            &format!("First to {KILLS_TO_WIN}. Rounds {red}:{blue}"),
            [middle.x, 62.0],
            0.5,
            20,
            WHITE,
        );
        for (row, (_, death)) in self.deaths.iter().enumerate() {
            if let Some((by, of)) = score.lines.get(&death.by).zip(score.lines.get(&death.of)) {
                write(
                    &format!("{} > {}", by.name, of.name),
                    [width - 20.0, 28.0 + 22.0 * row as f32],
                    1.0,
                    20,
                    colour(by.team),
                );
            }
        }
        let returns = score.lines.get(&me.number).and_then(|line| line.returns);
        if let Some((team, _)) = score.winner {
            write(&format!("{team:?} wins the round"), [middle.x, 120.0], 0.5, 48, colour(team));
        } else if let Some(tick) = returns {
            write(
                &format!("Back in {}", tick.saturating_sub(view.tick()) / 60 + 1),
                [middle.x, 120.0],
                0.5,
                48,
                WHITE,
            );
        }
        if is_key_down(KeyCode::Tab) || score.winner.is_some() || !me.is_alive() {
            draw_table(score, me, middle.x);
        }
    }

    fn draw_sights(&self, middle: Vec2, yaw: f32) {
        let spoke = |angle: f32, [from, to]: [f32; 2], thickness, colour| {
            let [a, b] = [from, to].map(|it| middle + Vec2::from(math::direction(angle)) * it);
            draw_line(a.x, a.y, b.x, b.y, thickness, colour);
        };
        for quarter in [0.0, 1.0, 2.0, 3.0].map(|it| it * std::f32::consts::FRAC_PI_2) {
            spoke(quarter, [3.0, 11.0], 4.0, BLACK);
            spoke(quarter, [4.0, 10.0], 2.0, WHITE);
            if let Some((since, part)) = self.hit {
                let colour =
                    Color { a: fade(since, 0.4), ..if part == Part::Head { RED } else { WHITE } };
                spoke(quarter + std::f32::consts::FRAC_PI_4, [10.0, 22.0], 3.0, colour);
            }
        }
        if let Some((since, Noise(bearing))) = self.noise {
            let angle = yaw - bearing - std::f32::consts::FRAC_PI_2;
            spoke(angle, [90.0, 96.0], 44.0, Color { a: fade(since, 0.7), ..YELLOW });
        }
    }
}

/// What only a live game shows.
pub fn draw_status(round_trip: Duration, has_mouse: bool) {
    let (width, height) = (screen_width(), screen_height());
    write(&format!("{} ms", round_trip.as_millis()), [width - 20.0, height - 22.0], 1.0, 20, WHITE);
    if !has_mouse {
        write(HELP, [width / 2.0, height - 90.0], 0.5, 20, WHITE);
    }
}

fn draw_table(score: &Score, me: &Soldier, x: f32) {
    let mut lines = Vec::from_iter(&score.lines);
    lines.sort_by_key(|(_, line)| (line.team as u8, std::cmp::Reverse(line.kills)));
    draw_rectangle(
        x - 190.0,
        140.0,
        380.0,
        24.0 * lines.len() as f32 + 40.0,
        Color::new(0.0, 0.0, 0.0, 0.7),
    );
    write("Kills  Deaths", [x + 175.0, 162.0], 1.0, 20, WHITE);
    for (row, (&number, line)) in lines.into_iter().enumerate() {
        let (y, colour) = (
            188.0 + 24.0 * row as f32,
            if number == me.number { YELLOW } else { colour(line.team) },
        );
        write(&line.name, [x - 175.0, y], 0.0, 20, colour);
        write(&format!("{:5}{:8}", line.kills, line.deaths), [x + 175.0, y], 1.0, 20, colour);
    }
}
