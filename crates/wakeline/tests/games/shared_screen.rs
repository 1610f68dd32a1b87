//! Up to three friends on one sofa, with one connection.

use wakeline::{
    ActorEvent, ActorId, Client, Disconnect, Input, Interact, LimitError, Point, Reason, Rules,
    Simulation, Step, Stick, Wire, input::Buttons, sim::Link,
};

use crate::party::{Party, ms};

bitflags::bitflags! {
    #[derive(Clone, Copy)]
    struct Button: u8 { const THROW = 1; }

    #[derive(Clone, Copy)]
    struct Tag: u8 { const OURS = 1; }
}

#[derive(Wire, Input, Clone, Default)]
struct Pad {
    stick: Stick,
    buttons: Buttons<Button>,
}

#[derive(Wire, Clone, Default)]
struct Kid {
    #[wire(position)]
    at: Point,
    throws: u32,
}

#[derive(Wire, Clone)]
struct Snowball(#[wire(position)] Point);

fn play(kid: &mut Kid, step: &Step<Pad>) {
    kid.at += step.input().stick.direction().map(|axis| axis * 6.0 * step.dt());
    kid.throws += u32::from(step.input().buttons.pressed().contains(Button::THROW));
}

fn throw(world: &mut Interact<Pad>) {
    for kid in world.actors_with::<Kid>() {
        if world.input(kid).buttons.pressed().contains(Button::THROW) {
            let at = world.get::<Kid>(kid).unwrap().at;
            world.spawn_from(kid, Snowball(at));
        }
    }
}

fn rules() -> Rules<Pad> {
    Rules::new("snow", 1)
        .view_distance(40.0)
        .local_seats(3)
        .tags(Tag::OURS)
        .controlled_tag(Tag::OURS)
        .component(play)
        .container::<Snowball>()
        .interact(throw)
        .on_join(|world, player| {
            for seat in 0..3 {
                let kid = world.spawn(Kid { at: Point::new(seat as f64, 0.0), throws: 0 });
                world.control_seat(player, seat, Some(kid))?;
            }
            Ok::<_, LimitError>(())
        })
}

fn kids(party: &mut Party<Pad>, client: usize) -> [ActorId; 3] {
    let player = party.player(client);
    [0, 1, 2].map(|seat| party.world().actor_in_seat(player, seat).unwrap())
}

fn walking(x: f32, y: f32) -> Pad {
    Pad { stick: Stick::new(x, y), ..Pad::default() }
}

fn throwing() -> Pad {
    let mut pad = Pad::default();
    pad.buttons.tap(Button::THROW);
    pad
}

#[test]
fn each_seat_has_its_own_input_and_is_predicted() {
    let mut party = Party::new(rules(), 2);
    let kids = kids(&mut party, 0);
    party.inputs[0] = walking(0.0, 1.0);
    party.client(0).set_seat_input(2, walking(0.0, -1.0)).unwrap();
    party.run(50);
    let heights = kids.map(|kid| party.shown::<Kid>(0, kid).unwrap().at.y());
    assert!(heights[0] > 0.0 && heights[1] == 0.0 && heights[2] == -heights[0], "{heights:?}");
    assert_eq!(party.world().get::<Kid>(kids[2]).unwrap().at.y(), 0.0);

    party.run(2000);
    assert!(party.shown::<Kid>(1, kids[2]).unwrap().at.y() < -11.0);
    let stats = party.client(0).stats();
    assert_eq!((stats.mispredictions, stats.corrections), (0, 0));
    let drawn = kids.map(|kid| party.drawn(0, kid));
    let view = party.view(0);
    assert_eq!([0, 1, 2].map(|seat| view.seat(seat)), drawn);
    assert_eq!((view.me(), view.seat(3), view.seat(99)), (drawn[0], None, None));
    assert_eq!(view.actors().filter(|&it| view.tags::<Tag>(it).contains(Tag::OURS)).count(), 3);
    party.assert_exact();
}

#[test]
fn every_press_of_every_seat_counts_once_on_a_bad_link_and_its_snowball_keeps_its_handle() {
    let mut party = Party::new(rules(), 1);
    party.session.set_link(0, Link::new(ms(150)).with_jitter(ms(30)).with_loss(0.1));
    while party.client(0).poll_actor_event().is_some() {}
    for round in 0..30 {
        if round % 3 == 0 {
            party.inputs[0] = throwing();
        }
        party.client(0).set_seat_input(1 + round % 2, throwing()).unwrap();
        // A second call before the update must not lose the press.
        party.client(0).set_seat_input(1, walking(0.1, 0.0)).unwrap();
        party.run(100);
    }
    party.run(1500);
    let throws = kids(&mut party, 0).map(|kid| party.world().get::<Kid>(kid).unwrap().throws);
    assert_eq!(throws, [10, 15, 15]);
    let events: Vec<_> = std::iter::from_fn(|| party.client(0).poll_actor_event()).collect();
    assert!(events.iter().all(|it| matches!(it, ActorEvent::Came(_, Reason::Spawned))));
    assert_eq!(events.len(), 40);
    party.assert_exact();
}

#[test]
fn seats_far_apart_each_see_their_surroundings_and_all_let_go_in_silence() {
    let mut party = Party::new(rules(), 1);
    let (kids, far) = (kids(&mut party, 0), Point::new(900.0, 0.0));
    let balls = [Point::ORIGIN, far].map(|at| party.world().spawn(Snowball(at)));
    party.world().get_mut::<Kid>(kids[1]).unwrap().at = far;
    party.client(0).set_seat_input(1, walking(1.0, 0.0)).unwrap();
    party.run(500);
    assert_eq!(balls.map(|it| party.sees(0, it)), [true, true]);

    party.session.freeze(0, ms(3000));
    party.run(1000);
    assert_eq!(party.world().input(kids[1]).stick, Stick::NEUTRAL);
    party.run(4000);
    assert_eq!(party.world().input(kids[1]).stick, Stick::new(1.0, 0.0));
    party.assert_exact();
}

#[test]
fn an_actor_has_one_seat_and_a_leaver_takes_all_of_theirs() {
    let mut game = Simulation::new(rules(), 0).unwrap();
    let [ada, bo] = ["Ada", "Bo"].map(|name| game.join(name));
    let world = game.world_mut();
    let kid = world.actor_in_seat(ada, 2);
    assert_eq!(world.control_seat(ada, 3, kid), Err(LimitError::Seats));
    for seat in [2, 1] {
        world.control_seat(ada, seat, kid).unwrap();
        assert_eq!(world.actor_in_seat(ada, seat), kid);
    }
    assert_eq!(world.actor_in_seat(ada, 2), None);
    world.control_seat(bo, 2, kid).unwrap();
    assert_eq!((world.actor_in_seat(ada, 1), world.player_of(kid.unwrap())), (None, Some(bo)));
    game.leave(bo);
    assert_eq!(game.world().len(), 3);
}

#[test]
fn seats_beyond_the_rules_are_refused() {
    let mut client = Client::new(rules(), "").unwrap();
    for seat in [0, 3] {
        assert_eq!(client.set_seat_input(seat, Pad::default()), Err(LimitError::Seats));
    }
    for seats in [0, 9] {
        let error = Client::new(rules().local_seats(seats), "").unwrap_err();
        assert!(error.to_string().contains("from 1 to 8 `local_seats`"));
    }
    let mut party = Party::new(rules(), 0);
    party.session.join(Client::new(rules().local_seats(2), "").unwrap());
    party.inputs.push(Pad::default());
    party.run(500);
    let differs = Disconnect::DifferentBuild("the local seats".into());
    assert_eq!(party.client(0).ended(), Some(&differs));
}
