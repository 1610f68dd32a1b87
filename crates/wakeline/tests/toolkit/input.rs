//! Sticks, buttons, aim, and the queue that folds them into ticks.

use std::{f32::consts::PI, time::Duration};

use proptest::prelude::*;
use wakeline::{
    Input, Random, Stick, Wire,
    input::{ActionQueue, Aim, AimTracker, Buttons, StickFilter},
    wire,
};

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq)]
    struct Button: u8 { const JUMP = 1; const FIRE = 4; }
}

#[derive(Wire, Input, Clone, Debug, Default, PartialEq)]
struct Controls {
    walk: Stick,
    look: Aim,
    buttons: Buttons<Button>,
}

#[test]
fn the_stick_has_its_stated_bytes() {
    assert_eq!(
        (Stick::default().to_byte(), Stick::from_byte(119).axes().map(f32::to_bits)),
        (119, [0, 0])
    );
    assert_eq!(Stick::new(0.5, 0.5).axes(), [4.0 / 7.0; 2]);
    assert_eq!(Stick::new(1.0, -1.0).to_byte(), 0xe0);
    assert_eq!(Stick::new(f32::NAN, f32::NAN), Stick::NEUTRAL);
    assert_eq!(Stick::new(f32::INFINITY, -9.0), Stick::from_keys(false, true, true, false));
    assert_eq!(Stick::from_keys(true, true, true, true), Stick::NEUTRAL);
}

#[test]
fn every_byte_is_a_stick_within_bounds() {
    for byte in 0..=255_u8 {
        let stick = Stick::from_byte(byte);
        let expected = [byte >> 4, byte & 15].map(|nibble| (f32::from(nibble.min(14)) - 7.0) / 7.0);
        assert_eq!(stick.axes(), expected);
        assert_eq!(Stick::new(expected[0], expected[1]), stick);
        assert_eq!(wire::from_bytes(&[byte]), Ok(stick));
        assert_eq!(stick.to_byte() == byte, byte >> 4 < 15 && byte & 15 < 15);
        let [x, y] = stick.direction();
        assert!(x * x + y * y < 1.000_001);
    }
}

proptest! {
    #[test]
    fn the_stick_rounds_to_the_nearest_level_alike_on_both_sides(x in -1.0_f32..=1.0, half in 0_u8..7) {
        for x in [x, (f32::from(half) + 0.5) / 7.0] {
            let [there, mirrored] = Stick::new(x, -x).axes();
            prop_assert_eq!(there, -mirrored);
            prop_assert!((there - x).abs() <= 0.5 / 7.0 + 1e-6);
        }
    }

    #[test]
    fn a_trembling_thumb_soon_sends_nothing(x in -1.0_f32..=1.0, y in -1.0_f32..=1.0, seed: u64) {
        let (mut filter, mut random) = (StickFilter::default(), Random::new(seed));
        let mut read = || filter.read(x + random.between(-0.015..0.015), y + random.between(-0.015..0.015));
        let sticks: Vec<Stick> = (0..200).map(|_| read()).collect();
        // Each axis may settle once.
        prop_assert!(sticks.windows(2).filter(|pair| pair[0] != pair[1]).count() <= 2);
    }
}

#[test]
fn the_filter_has_a_dead_zone_and_still_reaches_every_level() {
    let mut filter = StickFilter::new(0.2);
    assert_eq!(filter.read(0.13, -0.13), Stick::NEUTRAL);
    let mut levels: Vec<i8> =
        (-100..=100_i8).map(|x| filter.read(f32::from(x) / 100.0, 0.0).levels()[0]).collect();
    levels.dedup();
    assert_eq!(levels, (-7..=7).collect::<Vec<_>>());
    assert_eq!(filter.read(f32::NAN, 0.0), Stick::NEUTRAL);
}

#[test]
fn motion_finer_than_a_step_is_not_lost() {
    let mut tracker = AimTracker::default();
    (0..100_000).for_each(|_| tracker.turn(1e-5, -1e-5));
    tracker.turn(f32::NAN, 1.0);
    assert_eq!(tracker.aim(), Aim::new(1.0, -1.0));
    tracker.turn(2.0 * PI + 0.5, 9.0);
    let aim = tracker.aim();
    assert!((aim.yaw() - 1.5).abs() < 1e-4 && aim.pitch() < PI / 2.0 && aim.pitch() > 1.57);
    assert_eq!(wire::from_bytes(&wire::to_bytes(&aim)), Ok(aim));
}

#[test]
fn buttons_take_only_the_bits_that_the_game_named() {
    let all: Buttons<Button> = wire::from_bytes(&[0b111_1111]).unwrap();
    assert_eq!((all.down(), all.pressed()), (Button::all(), Button::all()));
}

#[test]
fn silence_releases_all_but_the_aim() {
    let mut controls =
        Controls { walk: Stick::new(1.0, 0.0), look: Aim::new(1.0, 0.5), ..Controls::default() };
    controls.buttons.update(Button::FIRE);
    controls.release();
    assert_eq!(controls, Controls { look: Aim::new(1.0, 0.5), ..Controls::default() });
}

/// Two seconds of play: walk from 0.5 s to 1.5 s while turning, and hold fire for the one frame at 1 s.
fn play(frames_per_second: u32) -> Vec<Controls> {
    let (mut queue, mut tracker, mut controls, mut ticks) =
        (ActionQueue::new(60), AimTracker::default(), Controls::default(), Vec::new());
    let time = |frame: u32| Duration::from_secs(frame.into()) / frames_per_second;
    for frame in 0..2 * frames_per_second {
        let is_walking = (frames_per_second..3 * frames_per_second).contains(&(2 * frame));
        tracker.turn(if is_walking { 1.0 / frames_per_second as f32 } else { 0.0 }, 0.0);
        (controls.walk, controls.look) =
            (Stick::from_keys(false, false, false, is_walking), tracker.aim());
        controls.buttons.update(if frame == frames_per_second {
            Button::FIRE
        } else {
            Button::empty()
        });
        queue.push(controls.clone(), time(frame + 1) - time(frame));
        ticks.extend(queue.ticks());
    }
    ticks
}

#[test]
fn any_frame_rate_gives_the_same_movement_and_one_shot() {
    for frames_per_second in [2, 10, 30, 60, 144, 240, 1000] {
        let ticks = play(frames_per_second);
        let count =
            |test: fn(&Controls) -> bool| ticks.iter().filter(|controls| test(controls)).count();
        assert_eq!(ticks.len(), 120);
        assert_eq!(count(|it| it.walk != Stick::NEUTRAL), 60, "at {frames_per_second}");
        assert_eq!(count(|it| it.buttons.pressed() == Button::FIRE), 1, "at {frames_per_second}");
        assert_eq!(ticks[119].look, Aim::new(1.0, 0.0));
    }
}

#[test]
fn a_queue_that_nobody_reads_stays_bounded_and_keeps_its_press() {
    let (mut queue, mut buttons) = (ActionQueue::new(60), Buttons::<Button>::default());
    buttons.tap(Button::JUMP);
    let held = allocation_counter::measure(|| {
        for _ in 0..100_000 {
            queue.push(buttons, Duration::from_millis(20));
            buttons.update(Button::empty());
        }
    });
    assert!(held.bytes_max < 8192);
    let ticks: Vec<_> = queue.ticks().collect();
    assert_eq!(ticks.len(), 128);
    assert_eq!(ticks.iter().filter(|tick| tick.pressed() == Button::JUMP).count(), 1);
}

proptest::proptest! {
    #[test]
    fn a_coarse_aim_is_the_nearest_and_only_a_shot_carries_the_rest(yaw in -4.0_f32..4.0, pitch in -2.0_f32..2.0) {
        use wakeline::{input::{Aim, CoarseAim}, math::wrap_angle, wire};

        let aim = Aim::new(yaw, pitch);
        let (coarse, mut shot) = (CoarseAim::<10>::new(aim), CoarseAim::<10>::with_exact(aim));
        let half_step = std::f32::consts::PI / 1024.0 + 1e-6;
        assert!(wrap_angle(coarse.get().yaw() - aim.yaw()).abs() <= half_step);
        assert!((coarse.get().pitch() - aim.pitch()).abs() <= half_step);
        for value in [coarse, shot] {
            assert_eq!(wire::from_bytes(&wire::to_bytes(&value)), Ok(value));
            assert!(wire::Value::of(&value).is_some());
            let (mut base, mut delta) = (CoarseAim::<10>::with_exact(Aim::new(pitch * 2.0, yaw)), wire::BitWriter::new());
            wakeline::Wire::encode_delta(&value, &base, &mut delta);
            wakeline::Wire::decode_delta(&mut base, &mut wire::BitReader::new(delta.finish())).unwrap();
            assert_eq!(base, value);
        }
        assert_eq!((*shot.exact(), wire::to_bytes(&coarse).len()), (wakeline::input::Private::new(aim), 3));
        wakeline::Input::redact(&mut shot);
        assert_eq!(shot, coarse);
    }
}
