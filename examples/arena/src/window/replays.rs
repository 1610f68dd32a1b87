//! The kill cam, the replay viewer, and the writing of a match to a file. They draw with the live game's code.

use std::{
    error::Error,
    fs::File,
    io::{self, Write},
    time::Duration,
};

use arena::{
    rounds::Death,
    rules,
    soldier::{Controls, GAIT, Soldier},
};
use macroquad::prelude::*;
use wakeline::{Client, FileError, Recording, Replay, View, input::Aim, math};
use wakeline_net::Game;
use wakeline_rapier::Ray;

use crate::{
    hud::{Hud, write},
    scene::Scene,
};

/// How much each recording holds. The kill cam shows the end of it.
pub const KEPT: Duration = Duration::from_secs(10);
const KILL_CAM: Duration = Duration::from_millis(1700);
const JUMP: Duration = Duration::from_secs(5);
const HELP: &str = "Space: pause. Left, right: 5 s. Up, down: speed. N: next soldier. Tab: score";

fn soldier(view: &View<'_>, number: u8) -> Option<Soldier> {
    view.iter::<Soldier>().find(|(_, it)| it.number == number).map(|(_, it)| it.clone())
}

fn frame_time() -> Duration {
    Duration::from_secs_f32(get_frame_time())
}

/// The last moments before a death. They come from the victim's own recording, which has nothing that was hidden from them.
pub struct KillCam {
    replay: Replay<Controls>,
    death: Death,
}

impl KillCam {
    pub fn start(client: &mut Client<Controls>, death: Death) -> Option<Self> {
        let mut replay = Replay::open(rules(0), client.recording()?.to_bytes()).ok()?;
        replay.seek(replay.duration().saturating_sub(KILL_CAM)).ok()?;
        Some(Self { replay, death })
    }

    /// It looks from the killer's eyes, while the victim's client had the killer. It gives nothing once it is over.
    pub fn draw(&mut self, scene: &mut Scene) -> Option<()> {
        (self.replay.position() < self.replay.duration()).then_some(())?;
        self.replay.advance(frame_time()).ok()?;
        scene.take_signs(None, self.replay.take_messages());
        let view = self.replay.view();
        let victim = soldier(&view, self.death.of)?;
        let killer = soldier(&view, self.death.by).filter(|it| it.number != victim.number);
        let aim = killer.as_ref().map_or(Aim::new(victim.yaw, 0.0), |killer| {
            let [x, y, z] = victim.body.at - killer.body.at;
            Aim::new(math::atan2(y, x), math::atan2(z - 0.3, math::hypot(x, y)))
        });
        let watcher = killer.unwrap_or(victim);
        scene.draw(&view, &watcher, Ray { from: GAIT.eye(watcher.body.at), aim });
        write("Kill cam", [screen_width() / 2.0, 60.0], 0.5, 48, WHITE);
        Some(())
    }
}

/// Appends to a file each second, so that a crash loses no more.
pub struct Scribe {
    file: File,
    due: f64,
}

impl Scribe {
    pub fn new(file: File, game: &Game<Controls>) -> Self {
        game.host().inspect(|host| host.server().record(Some(KEPT)));
        Self { file, due: 0.0 }
    }

    /// A host writes the whole match, and a guest what they saw.
    pub fn write(&mut self, game: &mut Game<Controls>) -> io::Result<()> {
        if get_time() < self.due {
            return Ok(());
        }
        self.due = get_time() + 1.0;
        let whole = game.host().and_then(|host| host.server().recording().map(Recording::take_new));
        let new = whole.or_else(|| game.client_mut().recording().map(Recording::take_new));
        self.file.write_all(&new.unwrap_or_default())
    }
}

pub fn open(path: &std::path::Path) -> Result<Replay<Controls>, Box<dyn Error>> {
    Ok(Replay::open(rules(0), std::fs::read(path)?)?)
}

/// It ends only if the file turns out to be damaged.
pub async fn watch(mut replay: Replay<Controls>) -> Result<std::convert::Infallible, FileError> {
    let (mut scene, mut hud) = (Scene::new(), Hud::default());
    let (mut speed, mut is_paused, mut followed) = (1.0_f32, false, 0);
    loop {
        for key in get_keys_pressed() {
            match key {
                KeyCode::Space => is_paused = !is_paused,
                KeyCode::Left => replay.seek(replay.position().saturating_sub(JUMP))?,
                KeyCode::Right => replay.seek(replay.position() + JUMP)?,
                KeyCode::Up => speed = (speed * 2.0).min(16.0),
                KeyCode::Down => speed = (speed / 2.0).max(0.125),
                KeyCode::N => followed += 1,
                _ => {}
            }
        }
        replay.advance(frame_time().mul_f32(if is_paused { 0.0 } else { speed }))?;
        if let Some((tick, mismatch)) = replay.poll_mismatch() {
            eprintln!("by tick {tick} this build's steps had given another result: {mismatch}");
        }
        let (signs, deaths) = (replay.take_messages(), replay.take_messages());
        let [at, of] = [replay.position(), replay.duration()].map(|it| it.as_secs_f32());
        let view = replay.view();
        let numbers = || view.iter::<Soldier>().map(|(_, it)| it.number);
        followed = numbers().filter(|&it| it >= followed).min().or(numbers().min()).unwrap_or(0);
        let mut name = "";
        if let Some(me) = soldier(&view, followed) {
            hud.take_news(&me, &signs, deaths, Vec::new());
            scene.take_signs(None, signs);
            scene.draw(&view, &me, Ray { from: GAIT.eye(me.body.at), aim: Aim::new(me.yaw, 0.0) });
            hud.draw(&view, &me, me.yaw);
            name = view
                .global::<arena::rounds::Score>()
                .lines
                .get(&followed)
                .map_or("", |it| &it.name);
        }
        let pace = if is_paused { "paused".into() } else { format!("x{speed}") };
        let [middle, bottom] = [screen_width() / 2.0, screen_height()];
        write(
            &format!("{name}, {at:.1} s of {of:.1}, {pace}"),
            [middle, bottom - 116.0],
            0.5,
            28,
            WHITE,
        );
        write(HELP, [middle, bottom - 90.0], 0.5, 20, WHITE);
        next_frame().await;
    }
}
