//! Synthesises and mixes every sound from noise and sine waves, so that the game needs no audio files.

use std::{
    f32::consts::TAU,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use boatgame_rules::PuffKind;
use wakeline::Random;

/// Any more at once are left out.
const MAX_VOICES: usize = 16;
/// A sound is half as loud this many metres away.
const HALF_DISTANCE: f32 = 25.0;
/// The chime's notes, in hertz, and the seconds between them.
const CHIME: [f32; 4] = [784.0, 988.0, 1175.0, 1568.0];
const CHIME_STEP: f32 = 0.09;
const LONGEST_SECONDS: f32 = 1.6;

#[derive(Clone, Copy, PartialEq)]
pub enum Sound {
    Boom,
    Splash,
    Thud,
    Chime,
}

impl Sound {
    pub fn of(puff: PuffKind) -> Option<Self> {
        match puff {
            PuffKind::Smoke => Some(Self::Boom),
            PuffKind::Spray => Some(Self::Splash),
            PuffKind::Dust | PuffKind::Hit | PuffKind::Splinters => Some(Self::Thud),
            PuffKind::Coins => None,
        }
    }

    /// `rumble` and `hiss` are low and high noise.
    fn sample(self, age: f32, rumble: f32, hiss: f32) -> f32 {
        let fade = |rate: f32| (-age * rate).exp();
        let tone = |hertz: f32| (TAU * hertz * age).sin();
        match self {
            Self::Boom => {
                (0.5 * tone(48.0 + 50.0 * fade(14.0)) + 4.0 * rumble) * fade(5.0)
                    + 0.5 * hiss * fade(40.0)
            }
            Self::Splash => 0.7 * hiss * fade(6.0) * (1.0 - fade(50.0)),
            Self::Thud => (0.45 * tone(130.0) + 0.4 * hiss * fade(40.0)) * fade(22.0),
            Self::Chime => {
                let since = CHIME
                    .into_iter()
                    .zip(0_u8..)
                    .map(|(hertz, note)| (hertz, age - f32::from(note) * CHIME_STEP));
                since
                    .filter(|(_, age)| *age > 0.0)
                    .map(|(hertz, age)| 0.17 * (TAU * hertz * age).sin() * (-age * 5.0).exp())
                    .sum()
            }
        }
    }
}

struct Voice {
    sound: Sound,
    loudness: f32,
    age: f32,
}

struct State {
    /// Each as it is wanted, and as it has got so far, because a step would click.
    volume: [f32; 2],
    motor_loudness: [f32; 2],
    motor_pace: [f32; 2],
    /// In turns.
    motor_phase: f32,
    swell_phase: f64,
    noise: Random,
    rumble: f32,
    hiss: f32,
    voices: Vec<Voice>,
}

impl State {
    fn sample(&mut self, dt: f32) -> f32 {
        for [wanted, reached] in [&mut self.volume, &mut self.motor_loudness, &mut self.motor_pace]
        {
            *reached += (*wanted - *reached).clamp(-3.0 * dt, 3.0 * dt);
        }
        let white = self.noise.between(-1.0..1.0);
        self.rumble += (white - self.rumble) * (TAU * 220.0 * dt).min(1.0);
        self.hiss += (white - self.hiss) * (TAU * 2200.0 * dt).min(1.0);
        self.swell_phase = (self.swell_phase + f64::from(dt) / 6.5).fract();
        let swell = (0.5 + 0.5 * (TAU * self.swell_phase as f32).sin()).powi(2);
        let pace = self.motor_pace[1];
        let sea =
            self.rumble * (0.25 + 0.25 * swell) + self.hiss * (0.015 + 0.04 * swell + 0.04 * pace);

        self.motor_phase = (self.motor_phase + (9.0 + 17.0 * pace) * dt).fract();
        let stroke = (-4.0 * self.motor_phase).exp()
            * ((3.0 * TAU * self.motor_phase).sin() + 0.5 * (7.0 * TAU * self.motor_phase).sin());
        let mut sum = sea + stroke * self.motor_loudness[1] * (0.07 + 0.09 * pace);
        self.voices.retain_mut(|voice| {
            voice.age += dt;
            sum += voice.loudness * voice.sound.sample(voice.age, self.rumble, self.hiss);
            voice.age < LONGEST_SECONDS
        });
        (sum * self.volume[1]).tanh()
    }
}

/// The game says what sounds, and a speaker takes the samples. Copies are the same mixer.
#[derive(Clone)]
pub struct Mixer(Arc<Mutex<State>>);

impl Default for Mixer {
    fn default() -> Self {
        let state = State {
            volume: [0.0; 2],
            motor_loudness: [0.0; 2],
            motor_pace: [0.0; 2],
            motor_phase: 0.0,
            swell_phase: 0.0,
            noise: Random::new(1),
            rumble: 0.0,
            hiss: 0.0,
            voices: Vec::new(),
        };
        Self(Arc::new(state.into()))
    }
}

impl Mixer {
    pub fn set_volume(&self, volume: f32) {
        self.state().volume[0] = volume;
    }

    /// `pace` is 1 at a new boat's top speed.
    pub fn set_motor(&self, pace: Option<f32>) {
        let mut state = self.state();
        state.motor_loudness[0] = f32::from(pace.is_some());
        state.motor_pace[0] = pace.unwrap_or(0.0).min(2.0);
    }

    pub fn play(&self, sound: Option<Sound>, distance: f32) {
        let Some(sound) = sound else { return };
        let mut state = self.state();
        // The last voice is kept for the chime.
        if state.voices.len() < MAX_VOICES - usize::from(sound != Sound::Chime) {
            let loudness = 1.0 / (1.0 + distance / HALF_DISTANCE);
            state.voices.push(Voice { sound, loudness, age: 0.0 });
        }
    }

    /// Puts the next sample in each slot. `rate` is samples a second.
    pub fn fill<Slot>(
        &self,
        rate: f32,
        slots: impl Iterator<Item = Slot>,
        put: impl Fn(Slot, f32),
    ) {
        let mut state = self.state();
        for slot in slots {
            put(slot, state.sample(1.0 / rate));
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[test]
fn each_sound_stands_out_from_the_sea_and_nothing_clips_or_sounds_at_no_volume() {
    let loudness = |volume, prepare: &dyn Fn(&Mixer)| {
        let mixer = Mixer::default();
        let mut samples = vec![0.0; 24_000];
        mixer.set_volume(volume);
        mixer.fill(48_000.0, samples.iter_mut(), |_, _| {});
        prepare(&mixer);
        mixer.fill(48_000.0, samples.iter_mut(), |slot, sample| *slot = sample);
        assert!(samples.iter().all(|sample: &f32| sample.abs() <= 1.0));
        (samples.iter().map(|sample| sample * sample).sum::<f32>() / samples.len() as f32).sqrt()
    };
    let sea = loudness(1.0, &|_| {});
    assert!(sea > 0.01 && loudness(1.0, &|mixer| mixer.set_motor(Some(1.0))) > 1.15 * sea);
    for sound in [Sound::Boom, Sound::Splash, Sound::Thud, Sound::Chime] {
        assert!(loudness(1.0, &|mixer| mixer.play(Some(sound), 0.0)) > 1.4 * sea);
        assert!(loudness(1.0, &|mixer| mixer.play(Some(sound), 1000.0)) < 1.1 * sea);
    }
    let barrage = |mixer: &Mixer| {
        for _ in 0..100 {
            mixer.play(Some(Sound::Boom), 0.0);
        }
    };
    assert_eq!(loudness(0.0, &barrage), 0.0);
}
