//! Waits take as long at any tick rate.

use wakeline::{Point, ServerConfig, sim::Link};

use crate::{game::*, range::*};

const RATES: [u32; 3] = [20, 60, 240];

#[test]
fn a_crowd_begins_and_ends_after_the_same_time() {
    let times = RATES.map(|rate| {
        let config = ServerConfig::default().with_bytes_per_second(48_000);
        let mut table = Table::with_config(rules().tick_rate(rate, 1), clean_link(), 1, config);
        let rocks: Vec<_> = (0..4).map(|_| table.world().spawn(Cargo(Vec::new()))).collect();
        table.run(ms(500));
        let start = table.session.now();
        table.run_until(ms(3000), |table| {
            for &rock in &rocks {
                let bytes = (0..9000 / rate).map(|_| table.random.bits() as u8).collect();
                table.world().insert(rock, Cargo(bytes));
            }
            table.session.server().stats().loose_actors > 0
        });
        let crowded = table.session.now();
        table.run_until(ms(3000), |table| table.session.server().stats().loose_actors == 0);
        [crowded - start, table.session.now() - crowded]
    });
    for time in times {
        assert!(
            [0, 1].iter().all(|&it| (0.6..1.6).contains(&time[it].div_duration_f32(times[1][it]))),
            "{times:?}"
        );
    }
}

#[test]
fn a_shot_whose_press_is_as_late_is_heard_once() {
    for rate in RATES {
        let mut table =
            Table::new(shooting_rules(true, 15).tick_rate(rate, rate / 20), clean_link(), 1, 1);
        table.session.set_link(0, Link::new(ms(100)).with_loss(1.0));
        table.inputs[0].buttons.tap(Button::FIRE);
        let mut ticks = 0.0_f32;
        // A stick that changes in every tick must not crowd the press out of the packets.
        table.run_each(ms(400), |table| {
            ticks += 1.0;
            table.inputs[0].stick = wakeline::Stick::new(ticks % 2.0, 0.0);
            table.drawn(0);
        });
        table.session.set_link(0, clean_link());
        table.run_each(ms(2000), |table| _ = table.drawn(0));
        assert_eq!(table.puck(0).shots, 1, "at {rate} Hz");
        assert_eq!(
            table.session.client_mut(0).take_messages::<Noise>(),
            [Noise::Twang, Noise::Thud],
            "at {rate} Hz"
        );
    }
}

#[test]
fn a_lossy_link_mispredicts_as_seldom() {
    for rate in RATES {
        let mut table = Table::new(rules().tick_rate(rate, rate / 20), bad_link(), 1, 1);
        table.session.set_frame_rate(0, 60);
        table.puck(0).at = Point::ORIGIN;
        table.run(ms(3000));
        for turn in 0..100 {
            table.inputs[0] = stick(if turn % 2 == 0 { 1.0 } else { -1.0 }, 0.0);
            table.run_each(ms(200), |table| _ = table.drawn(0));
        }
        let mispredictions = table.session.client(0).stats().mispredictions;
        assert!(mispredictions <= 5, "{mispredictions} at {rate} Hz");
    }
}
