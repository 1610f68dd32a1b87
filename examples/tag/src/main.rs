//! Tag. Host with `cargo run -p tag`, and join with `cargo run -p tag -- INVITE`.

use macroquad::prelude::*;
use std::collections::BTreeMap;
use wakeline::{PlayerId, Point, Referee, Rules, Step, Stick, View, Wire};

#[derive(Wire, Clone)]
struct Runner {
    #[wire(position)]
    at: Point,
    frozen_ticks: u8,
    player: PlayerId,
}

#[derive(Wire, Clone, Default)]
struct Round {
    it: Option<PlayerId>,
    scores: BTreeMap<PlayerId, u32>,
}

// Runs on the server and on every client nearby. It can reach no other actor.
fn run(me: &mut Runner, step: &Step<Stick>) {
    let is_it = step.global::<Round>().it == Some(me.player);
    let stride = step.dt() * if is_it { 10.0 } else { 8.0 };
    me.frozen_ticks = me.frozen_ticks.saturating_sub(1);
    if me.frozen_ticks == 0 {
        let to = me.at + step.input().direction().map(|axis| axis * stride);
        me.at = Point::new(to.x().clamp(-60.0, 60.0), to.y().clamp(-60.0, 60.0));
    }
}

// Runs on the server alone. Its edits reach the clients by themselves.
fn tag(world: &mut Referee<Stick>) -> Option<()> {
    let it = world.global::<Round>().it?;
    let chaser = world.get::<Runner>(world.actor_of(it)?)?.clone();
    let in_reach = |other: &Runner| other.player != it && other.at.distance(chaser.at) < 2.0;
    let (actor, _) = world.iter().find(|(_, other)| in_reach(other))?;
    let caught = world.get_mut::<Runner>(actor)?;
    if chaser.frozen_ticks == 0 {
        caught.frozen_ticks = 120;
        world.global_mut::<Round>().it = Some(caught.player);
        *world.global_mut::<Round>().scores.get_mut(&it)? += 1;
    }
    Some(())
}

fn join(world: &mut Referee<Stick>, player: PlayerId) {
    let at = Point::ORIGIN + [(); 2].map(|_| world.random().between(-12.0..12.0));
    let runner = Runner {
        at,
        frozen_ticks: 0,
        player,
    };
    world.spawn_for(player, runner);
    let round = world.global_mut::<Round>();
    round.scores.insert(player, 0);
    round.it.get_or_insert(player);
}

fn leave(world: &mut Referee<Stick>, player: PlayerId) {
    let round = world.global_mut::<Round>();
    round.scores.remove(&player);
    if round.it == Some(player) {
        round.it = round.scores.keys().next().copied();
    }
}

fn draw(view: &View) -> Option<()> {
    let (round, me) = (view.global::<Round>(), view.get::<Runner>(view.me()?)?);
    let middle = vec2(screen_width(), screen_height()) / 2.0;
    let on_screen = |at: Point| middle + Vec2::from(at - me.at) * vec2(10.0, -10.0);
    for square in (0..169).step_by(2) {
        let [x, y] = [square % 13, square / 13].map(|index| f64::from(index) * 10.0 - 65.0);
        let corner = on_screen(Point::new(x, -y));
        draw_rectangle(corner.x, corner.y, 100.0, 100.0, DARKGREEN);
    }
    for (_, runner) in view.iter::<Runner>() {
        let (at, is_it) = (on_screen(runner.at), round.it == Some(runner.player));
        draw_circle(at.x, at.y, 10.0, if is_it { RED } else { SKYBLUE });
        draw_text(runner.player.to_string(), at.x + 12.0, at.y, 24.0, WHITE);
    }
    for (row, (&player, score)) in round.scores.iter().enumerate() {
        let colour = if player == me.player { YELLOW } else { WHITE };
        let line = format!("Player {player}: {score}");
        draw_text(line, 10.0, 24.0 + 24.0 * row as f32, 24.0, colour);
    }
    Some(())
}

async fn play() -> Result<(), wakeline_net::Error> {
    let rules = Rules::new("tag", 1)
        .view_distance(40.0)
        .component(run)
        .global::<Round>()
        .referee(tag)
        .on_join(join)
        .on_leave(leave);
    let listen = std::env::var("TAG_LISTEN").unwrap_or("[::]".into());
    let mut game = match std::env::args().nth(1) {
        Some(invite) => wakeline_net::join(rules, &invite)?,
        None => wakeline_net::host(rules, &listen)?,
    };
    game.invite().inspect(|invite| println!("Invite: {invite}"));
    loop {
        let keys = [KeyCode::Left, KeyCode::Right, KeyCode::Down, KeyCode::Up];
        let [left, right, down, up] = keys.map(is_key_down);
        draw(&game.frame(Stick::from_keys(left, right, down, up))?);
        next_frame().await;
    }
}

#[macroquad::main("Tag")]
async fn main() {
    if let Err(error) = play().await {
        eprintln!("error: {error}");
        std::process::exit(1);
    }
}
