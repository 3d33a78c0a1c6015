FROM node:22-bookworm-slim AS build
WORKDIR /app
COPY . .
# The first install also builds. The second leaves only what the command needs to run.
RUN npm ci && npm ci --omit=dev --ignore-scripts --workspace apps/worker

FROM node:22-bookworm-slim
# Temporal's worker checks TLS against the system's authorities, which this image lacks.
RUN apt-get update \
  && apt-get install -y --no-install-recommends ca-certificates \
  && rm -rf /var/lib/apt/lists/* \
  && ln -s /app/apps/worker/bin/quarrykit.js /usr/local/bin/quarrykit
COPY --from=build /app/node_modules /app/node_modules
COPY --from=build /app/packages /app/packages
COPY --from=build /app/apps /app/apps
ENV NODE_ENV=production
USER node
WORKDIR /home/node
ENTRYPOINT ["quarrykit"]
CMD ["worker"]
