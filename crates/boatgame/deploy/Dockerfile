# From the repository's root: docker build -f crates/boatgame/deploy/Dockerfile -t boatgame .
FROM rust:1.95-bookworm AS build
WORKDIR /source
RUN rustup target add wasm32-unknown-unknown
COPY . .
RUN cargo build --locked --profile server --no-default-features && cargo web && mkdir /data

FROM debian:bookworm-slim
COPY --from=build /source/target/server/boatgame /usr/local/bin/
COPY --from=build /source/target/web /usr/local/share/boatgame/web
COPY --from=build --chown=10001:10001 /data /data
ENV BOATGAME_WEB_DIR=/usr/local/share/boatgame/web BOATGAME_WORLD=/data/world
USER 10001:10001
VOLUME /data
EXPOSE 4770/udp 4770/tcp
ENTRYPOINT ["boatgame", "server"]
