//! The plugin's one system. In each of the app's frames it runs the `Game`, or reads the `Host`'s server, and brings
//! the app's entities up to date.

use bevy_ecs::prelude::*;
use wakeline::{ActorEvent, Client, Input, Reason};
use wakeline_net::Game;
#[cfg(not(target_family = "wasm"))]
use wakeline_net::Host;

use crate::{Actors, Ended, PlayerInput, SeatInputs};

const BY_VIEW: [Reason; 2] = [Reason::EnteredView, Reason::LeftView];

#[derive(Clone)]
pub(crate) struct Driver<I> {
    pub(crate) copiers: Vec<fn(&mut World, &Actors, &wakeline::World)>,
    pub(crate) relays: Vec<fn(&mut World, &mut Client<I>)>,
}

impl<I: Input> Driver<I> {
    pub(crate) fn run(&self, app: &mut World) {
        app.resource_scope(|app, mut actors: Mut<Actors>| {
            actors.despawn_departed(app);
            if let Some(mut game) = app.remove_non_send::<Game<I>>() {
                match self.play(app, &mut actors, &mut game) {
                    Ok(()) => {
                        app.insert_non_send(game);
                        return;
                    }
                    Err(error) => _ = app.write_message(Ended { error }),
                }
            }
            #[cfg(not(target_family = "wasm"))]
            if let Some(host) = app.remove_non_send::<Host<I>>() {
                self.serve(app, &mut actors, &host);
                app.insert_non_send(host);
                return;
            }
            actors.follow(app, None, BY_VIEW);
        });
    }

    fn play(
        &self,
        app: &mut World,
        actors: &mut Actors,
        game: &mut Game<I>,
    ) -> Result<(), wakeline_net::Error> {
        let inputs = &app.resource::<SeatInputs<I>>().0;
        for seat in 1.. {
            let input = inputs.get(&seat).cloned().unwrap_or_default();
            // It is refused once the rules have no more seats.
            if game.client_mut().set_seat_input(seat, input).is_err() {
                break;
            }
        }
        // Making a view is what raises its events.
        game.frame(app.resource::<PlayerInput<I>>().0.clone())?;
        #[cfg(not(target_family = "wasm"))]
        if let Some(host) = game.host() {
            pass_on_events(app, host);
        }
        let client = game.client_mut();
        while let Some(event) = client.poll_actor_event() {
            match event {
                ActorEvent::Came(actor, reason) => actors.add(app, actor, reason),
                ActorEvent::Went(actor, reason) => actors.remove(app, actor, reason),
            }
        }
        for relay in &self.relays {
            relay(app, client);
        }
        let view = client.view();
        actors.follow(app, Some(&view), BY_VIEW);
        actors.control(app, &view);
        if view.player().is_some() {
            for copy in &self.copiers {
                copy(app, actors, &view);
            }
        }
        Ok(())
    }

    /// The server ticks on its own thread, and waits while it is copied.
    #[cfg(not(target_family = "wasm"))]
    fn serve(&self, app: &mut World, actors: &mut Actors, host: &Host<I>) {
        pass_on_events(app, host);
        let server = host.server();
        actors.follow(app, Some(server.world()), [Reason::Spawned, Reason::Destroyed]);
        for copy in &self.copiers {
            copy(app, actors, server.world());
        }
    }
}

#[cfg(not(target_family = "wasm"))]
fn pass_on_events<I: Input>(app: &mut World, host: &Host<I>) {
    app.write_message_batch(std::iter::from_fn(|| host.poll_event()).map(crate::FromServer));
}
