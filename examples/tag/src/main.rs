//! Tag. Host with no argument, and join with the invite that the host prints.

mod rules;

use macroquad::prelude::*;
use rules::{Round, Runner, rules};
use wakeline::{Point, Stick, View};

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

async fn play() -> Result<std::convert::Infallible, wakeline_net::Error> {
    let listen = std::env::var("TAG_LISTEN").unwrap_or("[::]".into());
    let mut game = match std::env::args().nth(1) {
        Some(invite) => wakeline_net::join(rules(), &invite)?,
        None => wakeline_net::host(rules(), &listen)?,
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
    let Err(error) = play().await;
    eprintln!("error: {error}");
    std::process::exit(1);
}
