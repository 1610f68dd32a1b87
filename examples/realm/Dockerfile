# From the repository's root: docker build -f examples/realm/Dockerfile -t realm .
FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --locked --release --package realm

FROM debian:bookworm-slim
COPY --from=build /source/target/release/realm /usr/local/bin/
ENTRYPOINT ["realm"]
