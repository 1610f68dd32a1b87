//! The picture comes to rest on the exact state, and a game chooses what glides.

use wakeline::{ActorId, Point, Rules, Wire, sim::Link};

use crate::game::*;

#[derive(Wire, Clone, Debug, Default, PartialEq)]
struct Gauges {
    usual: f32,
    #[wire(smooth = 0.1)]
    quick: f32,
    #[wire(smooth = false)]
    raw: f32,
}

impl Gauges {
    fn all(value: f32) -> Self {
        Self { usual: value, quick: value, raw: value }
    }
}

/// What client 0 draws of an actor in each tick of a second, from the first that differs.
fn film<T: Clone + PartialEq + Send + Sync + 'static>(
    table: &mut Table,
    actor: ActorId,
    change: T,
) -> Vec<T> {
    let seen = |table: &mut Table| {
        let actor = table.seen_by(0, actor);
        table.session.client_mut(0).view().get::<T>(actor?).cloned()
    };
    table.run_each(ms(1500), |table| _ = seen(table));
    let (before, mut frames) = (seen(table), Vec::new());
    table.world().insert(actor, change);
    table.run_each(ms(1000), |table| frames.push(seen(table)));
    frames.into_iter().skip_while(|frame| *frame == before).flatten().collect()
}

#[test]
fn a_float_is_exact_within_half_a_second_at_any_magnitude_and_as_its_field_says() {
    let mut table = Table::new(rules().container::<Gauges>(), clean_link(), 1, 1);
    for (from, to) in [(100.0, 0.0), (40.0, 100.0), (f32::MAX, 61.5), (1e-30, -0.0)] {
        let actor = table.world().spawn(Gauges::all(from));
        let frames = film(&mut table, actor, Gauges::all(to));
        let ticks = |field: fn(&Gauges) -> f32| {
            frames.iter().filter(|it| field(it).to_bits() != to.to_bits()).count()
        };
        let ticks = [ticks(|it| it.usual), ticks(|it| it.quick), ticks(|it| it.raw)];
        assert!(
            (18..=22).contains(&ticks[0]) && (5..=7).contains(&ticks[1]) && ticks[2] == 0,
            "{ticks:?} from {from}"
        );
    }
}

#[test]
fn a_move_that_the_game_calls_a_teleport_is_a_jump_on_every_clock() {
    let respawning = || rules().teleport_when(|before: &Puck, after| after.shots < before.shots);
    let check = |rules: Rules<Controls>, moved: usize| {
        let mut table = Table::new(rules, clean_link(), 2, 1);
        table.session.set_frame_rate(0, 144);
        let actor = table.actor(moved);
        table.puck(moved).shots = 1;
        let mut places = |y, shots| {
            let frames = film(&mut table, actor, Puck { at: Point::new(5.0, y), shots });
            let mut places: Vec<_> = frames.iter().map(|puck| puck.at).collect();
            places.dedup();
            places.len()
        };
        assert_eq!(places(13.0, 0), 1, "it slid");
        assert!(places(25.0, 0) > 1, "it did not slide");
    };
    check(respawning(), 0);
    check(respawning(), 1);
    check(respawning().shown_late::<Puck>(), 1);
}

#[test]
fn input_delay_shows_the_players_input_later_and_guesses_others_better() {
    let play = |delay| {
        let mut table = Table::new(rules(), Link::new(ms(120)), 2, 1);
        table.session.client_mut(0).set_input_delay(ms(delay));
        table.puck(1).at = Point::new(0.0, 50.0);
        table.run_each(ms(3000), |table| _ = table.drawn(0));
        let (start, mut waited) = (table.drawn(0), 0);
        table.inputs[0] = stick(0.0, -1.0);
        table.run_until(ms(1000), |table| {
            waited += 1;
            table.drawn(0) != start
        });
        let (other, mut ticks, mut furthest) = (table.actor(1), 0, [0.0_f64; 2]);
        table.run_each(ms(4000), |table| {
            ticks += 1;
            table.inputs[1] = stick(if ticks / 40 % 2 == 0 { 1.0 } else { -1.0 }, 0.0);
            let seen = table.seen_by(0, other).unwrap();
            let drawn = table.session.client_mut(0).view().get::<Puck>(seen).unwrap().at;
            furthest = [furthest[0].max(drawn.x()), furthest[1].max(table.puck(1).at.x())];
        });
        (waited, furthest[0] - furthest[1])
    };
    let [none, some, excessive] = [0, 100, 60_000].map(play);
    assert!(
        some.0 == none.0 + 6 && some.1 < none.1 - 5.0 * f64::from(SPEED) / 60.0,
        "{none:?} {some:?}"
    );
    assert!(excessive.0 <= none.0 + 9, "it is never more than the round trip: {excessive:?}");
}
