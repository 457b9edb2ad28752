package io.millrace.server.http;

import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.server.config.BrokerConfig;
import io.millrace.server.config.HttpLogin;
import io.millrace.server.security.access.AuditLog;
import io.millrace.server.security.access.Authorizer;
import io.millrace.server.security.sasl.Logins;
import io.millrace.wire.api.Quotas;
import java.time.InstantSource;
import java.util.Set;
import java.util.concurrent.Executor;

final class Policies {
    private Policies() {}

    /** With the logins that the settings ask for, and no sessions, ACLs or quotas. */
    static AccessPolicy of(BrokerConfig config, Executor passwordChecks) {
        var audit = new AuditLog();
        return new AccessPolicy(
                HttpLogin.of(config),
                new Logins(config, passwordChecks, Runnable::run).accounts(),
                new LoginSessions(null, InstantSource.system()),
                new Authorizer(new Authorizer.Policy(false, Set.of(), false), () -> MetadataImage.EMPTY, audit),
                audit,
                Quotas.NONE);
    }
}
