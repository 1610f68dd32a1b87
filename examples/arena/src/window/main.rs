//! The arena in a window: the controls, and the loop.

mod hud;
mod replays;
mod scene;

use std::{convert::Infallible, error::Error, fs::File, path::PathBuf, time::Duration};

use arena::{
    rounds::Death,
    rules,
    soldier::{Button, Controls, GAIT, Soldier},
};
use clap::Parser;
use macroquad::prelude::*;
use replays::{KillCam, Scribe};
use wakeline::{
    Stick,
    input::{Aim, AimTracker, CoarseAim, Private},
    sim::Link,
};
use wakeline_net::{Game, Host, HostConfig, JoinConfig};
use wakeline_rapier::Ray;

/// In radians: for a pixel of the mouse, and for a second of an arrow key.
const MOUSE_TURN: f32 = 0.0022;
const KEY_TURN: f32 = 1.6;

/// A shooter for two teams. It hosts a game and prints an invite, or joins the game of an invite.
#[derive(Parser)]
struct Arguments {
    /// The game to join
    invite: Option<String>,
    /// What the others see you as
    #[arg(long, default_value = "Player")]
    name: String,
    /// The address to host on
    #[arg(long, default_value = "[::]")]
    listen: String,
    /// Bots make each team up to this size
    #[arg(long, default_value_t = 4, value_parser = clap::value_parser!(u8).range(..=16))]
    team_size: u8,
    /// Add so many milliseconds to your own round trip
    #[arg(long, default_value_t = 0)]
    rtt: u16,
    /// Write a replay to a new file: of the whole match if you host, or else of what you see
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// Watch a replay
    #[arg(long, value_name = "FILE", conflicts_with_all = ["invite", "record"])]
    replay: Option<PathBuf>,
}

fn start(arguments: Arguments) -> Result<(Game<Controls>, Option<Scribe>), Box<dyn Error>> {
    let rules = rules(arguments.team_size.into());
    let mut game = match arguments.invite {
        Some(invite) => {
            Game::join(rules, &invite.parse()?, JoinConfig::default().with_name(&arguments.name))?
        }
        None => Host::start(rules, HostConfig::default().with_listen(&arguments.listen))?
            .play(&arguments.name)?,
    };
    game.invite().inspect(|invite| println!("Invite: {invite}"));
    game.set_added_link(Link::new(Duration::from_millis(arguments.rtt.into())));
    game.client_mut().record(Some(replays::KEPT));
    let create = |path: PathBuf| {
        File::create_new(&path).map_err(|error| format!("cannot make {}: {error}", path.display()))
    };
    let scribe = arguments.record.map(create).transpose()?.map(|file| Scribe::new(file, &game));
    Ok((game, scribe))
}

/// `sight` is the camera of the picture that the player is looking at.
fn read_controls(sight: Ray, aim: Aim) -> Controls {
    let [left, right, back, forward] =
        [KeyCode::A, KeyCode::D, KeyCode::S, KeyCode::W].map(is_key_down);
    let mut controls = Controls {
        stick: Stick::from_keys(left, right, back, forward),
        aim: CoarseAim::new(aim),
        ..Controls::default()
    };
    let weapons = [
        (Button::RIFLE, MouseButton::Left, KeyCode::F),
        (Button::ROCKET, MouseButton::Right, KeyCode::R),
    ];
    for (weapon, button, key) in weapons {
        if is_mouse_button_pressed(button) || is_key_pressed(key) {
            controls.buttons.tap(weapon);
            controls.sight = Private::new(sight);
        }
    }
    if is_key_pressed(KeyCode::Space) {
        controls.buttons.tap(Button::JUMP);
    }
    controls
}

fn turn(aim: &mut AimTracker, has_mouse: &mut bool) {
    let pixels = mouse_delta_position() * vec2(screen_width(), screen_height()) / 2.0;
    if *has_mouse {
        aim.turn(pixels.x * MOUSE_TURN, pixels.y * MOUSE_TURN);
    }
    let key = |more, less| {
        f32::from(i8::from(is_key_down(more)) - i8::from(is_key_down(less)))
            * KEY_TURN
            * get_frame_time()
    };
    aim.turn(key(KeyCode::Left, KeyCode::Right), key(KeyCode::Up, KeyCode::Down));
    if is_key_pressed(KeyCode::Escape) || !*has_mouse && is_mouse_button_pressed(MouseButton::Left)
    {
        *has_mouse = !is_key_pressed(KeyCode::Escape);
        set_cursor_grab(*has_mouse);
        show_mouse(!*has_mouse);
    }
}

async fn play(
    mut game: Game<Controls>,
    mut scribe: Option<Scribe>,
) -> Result<Infallible, Box<dyn Error>> {
    let (mut scene, mut hud, mut kill_cam) = (scene::Scene::new(), hud::Hud::default(), None);
    let (mut aim, mut sight, mut has_mouse, mut lives) =
        (AimTracker::default(), Ray::default(), false, None);
    loop {
        if let Some(Err(error)) = scribe.as_mut().map(|it| it.write(&mut game)) {
            eprintln!("the replay ends here: {error}");
            scribe = None;
        }
        turn(&mut aim, &mut has_mouse);
        let view = game.frame(read_controls(sight, aim.aim()))?;
        let Some(me) = view.me().and_then(|me| view.get::<Soldier>(me)).cloned() else {
            draw_text("Joining...", 20.0, 40.0, 32.0, WHITE);
            next_frame().await;
            continue;
        };
        if lives.replace(me.lives) != Some(me.lives) {
            aim = AimTracker::new(scene.most_open_way(GAIT.eye(me.body.at)));
        }
        let eye = if me.is_alive() { GAIT.eye(me.body.at) } else { me.body.at + [0.0, 0.0, 0.5] };
        sight = Ray { from: eye, aim: aim.aim() };

        let client = game.client_mut();
        let (signs, deaths) = (client.take_messages(), client.take_messages::<Death>());
        if let Some(death) = deaths.iter().find(|death| death.of == me.number) {
            kill_cam = KillCam::start(client, death.clone());
        }
        hud.take_news(&me, &signs, deaths, client.take_messages());
        if me.is_alive() || kill_cam.as_mut().and_then(|it| it.draw(&mut scene)).is_none() {
            scene.take_signs(Some((me.number, sight)), signs);
            let view = client.view();
            scene.draw(&view, &me, sight);
            hud.draw(&view, &me, sight.aim.yaw());
        }
        hud::draw_status(client.stats().round_trip, has_mouse);
        next_frame().await;
    }
}

fn exit(error: &dyn std::fmt::Display) -> ! {
    eprintln!("error: {error}");
    std::process::exit(1)
}

fn main() {
    let arguments = Arguments::parse();
    let window = Conf {
        window_title: "Arena".into(),
        window_width: 1280,
        window_height: 720,
        ..Conf::default()
    };
    if let Some(path) = &arguments.replay {
        let replay = replays::open(path)
            .unwrap_or_else(|error| exit(&format!("cannot play {}: {error}", path.display())));
        return macroquad::Window::from_config(window, async {
            let Err(error) = replays::watch(replay).await;
            exit(&error)
        });
    }
    let (game, scribe) = start(arguments).unwrap_or_else(|error| exit(&error));
    macroquad::Window::from_config(window, async {
        let Err(error) = play(game, scribe).await;
        exit(&error)
    });
}
