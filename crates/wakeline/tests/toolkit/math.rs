//! Points, angles and random numbers give the same bits everywhere.

use std::f32::consts::PI;

use wakeline::{Point, Random, math};

#[test]
fn the_generator_is_splitmix64() {
    let mut random = Random::new(0);
    assert_eq!([random.bits(), random.bits()], [0xe220_a839_7b1d_cdaf, 0x6e78_9e6a_a1b9_65f4]);
}

#[test]
fn keys_give_unrelated_and_even_numbers() {
    let mut counts = [0; 6];
    for (tick, actor) in (0..100).flat_map(|tick| (0..60).map(move |actor| (tick, actor))) {
        counts[Random::new(7).keyed(tick).keyed(actor).below(6) as usize] += 1;
    }
    assert!(counts.iter().all(|count| (900..1100).contains(count)), "{counts:?}");
    assert_ne!(Random::new(7).keyed(1).keyed(2), Random::new(7).keyed(2).keyed(1));
}

#[test]
fn the_functions_give_the_correctly_rounded_bits() {
    let results = [
        math::sin(1.0),
        math::cos(1.0),
        math::exp(1.0),
        math::ln(2.0),
        math::atan2(1.0, 1.0),
        math::powf(2.0, 0.5),
    ];
    assert_eq!(
        results.map(f32::to_bits),
        [0x3f57_6aa4, 0x3f0a_5140, 0x402d_f854, 0x3f31_7218, 0x3f49_0fdb, 0x3fb5_04f3]
    );
    assert!((math::wrap_angle(3.5 * PI) + 0.5 * PI).abs() < 1e-5);
}

#[test]
fn points_are_exact_far_out_and_never_overflow() {
    let walk = |start: Point| (0..1000).fold(start, |at, _| at + [0.013, -0.2]) - start;
    assert_eq!(walk(Point::new(1e6, -1e6)), walk(Point::ORIGIN));
    assert_eq!(
        Point::new(f64::NAN, 1e300) + [f32::NAN, f32::INFINITY],
        Point::new(0.0, Point::LIMIT)
    );
}
