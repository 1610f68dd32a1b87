//! Tag, drawn by Bevy. Host with no argument, and join with the invite that the host prints.
//!
//! It has the same rules as `examples/tag`, so the two play together.

#[path = "../../../examples/tag/src/rules.rs"]
mod rules;

use bevy::{input::InputSystems, prelude::*, sprite::Anchor};
use rules::{Round, Runner, rules};
use wakeline::{Point, Stick};
use wakeline_bevy::{
    Came, Controlled, Ended, Global, Mirror, PlayerInput, WakelinePlugin, WakelineSystems,
};

const PIXELS_PER_METRE: f32 = 10.0;
const GRASS: Color = Color::srgb(0.0, 0.46, 0.17);
const CHASER: Color = Color::srgb(0.9, 0.16, 0.22);
const RUNNER: Color = Color::srgb(0.4, 0.75, 1.0);

#[derive(Component)]
struct Scores;

fn main() -> Result<AppExit, wakeline_net::Error> {
    let listen = std::env::var("TAG_LISTEN").unwrap_or("[::]".into());
    let game = match std::env::args().nth(1) {
        Some(invite) => wakeline_net::join(rules(), &invite)?,
        None => wakeline_net::host(rules(), &listen)?,
    };
    if let Some(invite) = game.invite() {
        println!("Invite: {invite}");
    }
    let window = Window { title: "Tag".into(), ..default() };
    Ok(App::new()
        .add_plugins(DefaultPlugins.set(WindowPlugin { primary_window: Some(window), ..default() }))
        .add_plugins(WakelinePlugin::<Stick>::default().mirror::<Runner>().mirror_global::<Round>())
        .insert_non_send(game)
        .insert_resource(ClearColor(Color::BLACK))
        .add_systems(Startup, set_the_stage)
        .add_systems(PreUpdate, steer.after(InputSystems).before(WakelineSystems))
        .add_systems(
            Update,
            (dress, place, follow, list_scores).chain().run_if(resource_exists::<Global<Round>>),
        )
        .add_systems(Update, quit_at_the_end)
        .run())
}

fn on_screen(at: Point) -> Vec2 {
    Vec2::from(at - Point::ORIGIN) * PIXELS_PER_METRE
}

fn set_the_stage(mut commands: Commands) {
    commands.spawn((
        Camera2d,
        Msaa::Off,
        Visibility::Visible,
        children![(Scores, Text2d::default(), Anchor::TOP_LEFT)],
    ));
    for square in (0..169).step_by(2) {
        let [x, y] = [square % 13, square / 13].map(|index| f64::from(index) * 10.0 - 60.0);
        let place = Transform::from_translation(on_screen(Point::new(x, y)).extend(-2.0));
        commands.spawn((Sprite::from_color(GRASS, Vec2::splat(10.0 * PIXELS_PER_METRE)), place));
    }
}

fn steer(keys: Res<ButtonInput<KeyCode>>, mut input: ResMut<PlayerInput<Stick>>) {
    let arrows = [KeyCode::ArrowLeft, KeyCode::ArrowRight, KeyCode::ArrowDown, KeyCode::ArrowUp];
    let [left, right, down, up] = arrows.map(|key| keys.pressed(key));
    input.0 = Stick::from_keys(left, right, down, up);
}

/// The plugin despawns what is added here, when the runner goes.
fn dress(
    mut commands: Commands,
    mut arrivals: MessageReader<Came>,
    runners: Query<&Mirror<Runner>>,
) {
    for came in arrivals.read() {
        if let Ok(runner) = runners.get(came.entity) {
            let number =
                (Text2d::new(runner.player.to_string()), Transform::from_xyz(22.0, 8.0, 0.0));
            commands
                .entity(came.entity)
                .insert((Sprite::from_color(RUNNER, Vec2::splat(20.0)), children![number]));
        }
    }
}

fn place(
    round: Res<Global<Round>>,
    mut runners: Query<(&Mirror<Runner>, &mut Transform, &mut Sprite)>,
) {
    for (runner, mut transform, mut sprite) in &mut runners {
        transform.translation = on_screen(runner.at).extend(-1.0);
        sprite.color = if round.it == Some(runner.player) { CHASER } else { RUNNER };
    }
}

fn follow(
    me: Single<&Mirror<Runner>, With<Controlled>>,
    mut camera: Single<&mut Transform, With<Camera2d>>,
) {
    camera.translation = on_screen(me.at).extend(0.0);
}

fn list_scores(
    round: Res<Global<Round>>,
    window: Single<&Window>,
    mut list: Single<(&mut Text2d, &mut Transform), With<Scores>>,
) {
    let (text, transform) = &mut *list;
    text.0 =
        round.scores.iter().map(|(player, score)| format!("Player {player}: {score}\n")).collect();
    transform.translation = (window.size() * vec2(-0.5, 0.5) + vec2(10.0, -10.0)).extend(0.0);
}

fn quit_at_the_end(mut endings: MessageReader<Ended>, mut exit: MessageWriter<AppExit>) {
    for ended in endings.read() {
        eprintln!("error: {}", ended.error);
        exit.write(AppExit::error());
    }
}
