//! A server's app and a player's, joined on loopback.

use std::{thread, time::Duration};

use bevy_app::App;
use bevy_ecs::prelude::*;
use wakeline::{Instance, Location, Point, Reason, Referee, Rules, ServerEvent, Step, Stick, Wire};
use wakeline_bevy::*;
use wakeline_net::{Host, HostConfig};

#[derive(Wire, Clone, Default)]
struct Runner(#[wire(position)] Point);

#[derive(Wire, Clone, Default)]
struct Score(u8);

#[derive(Wire, Clone)]
struct Hat;

fn rules() -> Rules<Stick> {
    Rules::new("run", 1)
        .view_distance(40.0)
        .component(|me: &mut Runner, step: &Step<Stick>| {
            me.0 += step.input().direction().map(|axis| axis * 0.01)
        })
        .local_seats(2)
        .owning()
        .attaching()
        .instances()
        .container::<Hat>()
        .global::<Score>()
        .message::<u8>()
        .on_join(|world, player| world.spawn_for(player, Runner::default()))
}

struct Apps {
    server: App,
    player: App,
}

impl Apps {
    fn joined() -> Self {
        let [mut server, mut player] = [(); 2].map(|()| App::new());
        let plugin = || {
            WakelinePlugin::<Stick>::default()
                .mirror::<Runner>()
                .mirror::<Hat>()
                .mirror_global::<Score>()
                .mirror_locations()
                .mirror_relations()
                .relay::<u8>()
        };
        let host = Host::start(rules(), HostConfig::default().with_listen("127.0.0.1:0")).unwrap();
        let game = wakeline_net::join(rules(), &host.invite().unwrap().to_string()).unwrap();
        server.add_plugins(plugin()).insert_non_send(host);
        player.add_plugins(plugin()).insert_non_send(game);
        let mut apps = Self { server, player };
        apps.until(|apps| {
            take::<FromServer>(&mut apps.server)
                .filter(|it| matches!(it.0, ServerEvent::Joined { .. }))
        });
        apps.until(|apps| apps.own());
        take::<Came>(&mut apps.player);
        apps
    }

    #[track_caller]
    fn until<T>(&mut self, mut check: impl FnMut(&mut Self) -> Option<T>) -> T {
        let found = (0..6000).find_map(|_| {
            thread::sleep(Duration::from_millis(5));
            self.server.update();
            self.player.update();
            check(self)
        });
        found.expect("it never happened")
    }

    fn edit<T>(&mut self, change: impl FnOnce(&mut Referee<Stick>) -> T) -> T {
        change(self.server.world().non_send::<Host<Stick>>().server().world_mut())
    }

    fn own(&mut self) -> Option<Point> {
        let world = self.player.world_mut();
        world
            .query_filtered::<&Mirror<Runner>, With<Controlled>>()
            .single(world)
            .ok()
            .map(|runner| runner.0)
    }
}

fn take<M: Message>(app: &mut App) -> Option<M> {
    app.world_mut().resource_mut::<Messages<M>>().drain().last()
}

#[test]
fn input_moves_the_mirrors_in_both_apps_and_globals_and_messages_arrive() {
    let mut apps = Apps::joined();
    apps.player.insert_resource(PlayerInput(Stick::new(1.0, 0.0)));
    apps.until(|apps| apps.own().filter(|at| at.x() > 0.1));
    apps.until(|apps| {
        let world = apps.server.world_mut();
        world.query::<&Mirror<Runner>>().iter(world).any(|runner| runner.0.x() > 0.1).then_some(())
    });
    apps.edit(|world| {
        world.global_mut::<Score>().0 = 3;
        world.send_to_all(&7_u8).unwrap();
    });
    assert_eq!(apps.until(|apps| take::<Received<u8>>(&mut apps.player)).0, 7);
    apps.until(|apps| {
        [&apps.server, &apps.player]
            .iter()
            .all(|app| app.world().resource::<Global<Score>>().0 == 3)
            .then_some(())
    });
}

#[test]
fn entities_come_and_go_with_their_reasons_and_last_one_frame_more() {
    let mut apps = Apps::joined();
    let actor = apps.edit(|world| world.spawn(Runner(Point::new(500.0, 0.0))));
    assert_eq!(
        apps.until(|apps| take::<Came>(&mut apps.server).filter(|came| came.actor == actor)).reason,
        Reason::Spawned
    );
    // Moved within the frame of its spawn, it would be spawned in view.
    let spawned = apps.edit(|world| world.tick());
    apps.until(|apps| (apps.edit(|world| world.tick()) > spawned + 10).then_some(()));
    for reason in [Reason::LeftView, Reason::Destroyed] {
        apps.edit(|world| {
            (world.insert(actor, Runner(Point::new(9.0, 0.0))), world.insert(actor, Hat))
        });
        let came = apps.until(|apps| take::<Came>(&mut apps.player));
        assert_eq!(came.reason, Reason::EnteredView);
        assert!(apps.player.world().get::<Mirror<Hat>>(came.entity).is_some());
        let changed = |apps: &Apps| {
            apps.player
                .world()
                .entity(came.entity)
                .get_ref::<Mirror<Runner>>()
                .unwrap()
                .last_changed()
        };
        let before = changed(&apps);
        apps.edit(|world| world.remove::<Hat>(actor));
        apps.until(|apps| {
            apps.player.world().get::<Mirror<Hat>>(came.entity).is_none().then_some(())
        });
        assert_eq!(changed(&apps), before);

        apps.edit(|world| {
            if reason == Reason::Destroyed {
                _ = world.destroy(actor)
            } else {
                _ = world.insert(actor, Runner(Point::new(500.0, 0.0)))
            }
        });
        let went = apps.until(|apps| take::<Went>(&mut apps.player));
        assert_eq!((went.entity, went.reason), (came.entity, reason));
        assert!(apps.player.world().get::<Mirror<Runner>>(went.entity).is_some());
        apps.player.update();
        assert!(apps.player.world().get_entity(went.entity).is_err());
    }
}

#[test]
fn a_game_that_ends_says_why_and_takes_its_entities_with_it() {
    let mut apps = Apps::joined();
    apps.server.world_mut().remove_non_send::<Host<Stick>>();
    assert_eq!(
        apps.until(|apps| take::<Ended>(&mut apps.player)).error.to_string(),
        "the server shut down"
    );
    for app in [&mut apps.server, &mut apps.player] {
        app.update();
        assert_eq!(app.world_mut().query::<&Actor>().iter(app.world()).count(), 0);
    }
}

#[test]
fn a_second_seat_steers_a_rider_whose_location_parent_and_owner_are_mirrored() {
    let mut apps = Apps::joined();
    let (player, rider) = apps.edit(|world| {
        let player = world.players().next().unwrap();
        let (mount, rider) = (world.actor_of(player).unwrap(), world.spawn(Runner::default()));
        world.attach(rider, mount).unwrap();
        world.insert(mount, Runner(Point::new(20.0, 0.0)));
        world.set_instance(mount, Some(Instance(3)));
        world.set_owner(rider, Some(player));
        world.control_seat(player, 1, Some(rider)).unwrap();
        (player, rider)
    });
    let inputs = [(1, Stick::new(0.0, 1.0)), (5, Stick::new(1.0, 0.0))];
    apps.player.insert_resource(SeatInputs(inputs.into()));
    let (entity, parent) = apps.until(|apps| {
        let world = apps.player.world_mut();
        let mut riders =
            world.query::<(Entity, &LocalSeat, &Mirror<Location>, &AttachedTo, &OwnedBy)>();
        let (entity, seat, location, parent, owner) = riders.single(world).ok()?;
        assert_eq!((*seat, *owner), (LocalSeat(1), OwnedBy(player)));
        let is_there = location.at.x() == 20.0 && location.at.y() > 0.1;
        (is_there && location.instance == Some(Instance(3))).then_some((entity, parent.0))
    });
    assert_eq!(apps.player.world().get(parent), Some(&LocalSeat(0)));
    apps.player.insert_resource(SeatInputs::<Stick>::default());
    apps.until(|apps| apps.edit(|world| world.input(rider) == Stick::NEUTRAL).then_some(()));

    apps.edit(|world| {
        world.detach(rider);
        world.set_owner(rider, None);
        world.control_seat(player, 1, None).unwrap();
    });
    apps.until(|apps| {
        let entity = apps.player.world().entity(entity);
        let marks = [
            entity.contains::<AttachedTo>(),
            entity.contains::<OwnedBy>(),
            entity.contains::<LocalSeat>(),
            entity.contains::<Controlled>(),
        ];
        (marks == [false; 4]).then_some(())
    });
}
