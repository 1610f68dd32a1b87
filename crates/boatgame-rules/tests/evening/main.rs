//! What there is to do beside deliveries: crews, treasure, races and storms, played by clients on a simulated network.

mod bots;
mod crews;
mod harbour;
mod races;
mod storms;
mod treasure;
