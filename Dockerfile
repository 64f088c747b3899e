# The proxy: docker build -t snugfit . && docker run -p 127.0.0.1:7684:7684 snugfit --upstream https://api.openai.com
FROM rust:1.100-bookworm AS build
WORKDIR /src
COPY . .
RUN cargo build --release --locked -p snugfit-cli

FROM gcr.io/distroless/cc-debian12:nonroot
COPY --from=build /src/target/release/snugfit /usr/local/bin/snugfit
COPY LICENSE-* NOTICE.md /usr/share/doc/snugfit/
EXPOSE 7684
# Loopback inside a container is out of anyone's reach. Publishing the port decides who may connect.
ENTRYPOINT ["snugfit", "proxy", "--listen", "0.0.0.0:7684"]
