package io.millrace.server.http;

import io.millrace.server.config.HttpLogin;
import io.millrace.server.security.access.AuditLog;
import io.millrace.server.security.access.Authorizer;
import io.millrace.server.security.sasl.Accounts;
import io.millrace.wire.api.Quotas;

/** What the HTTP port shares with the Kafka listeners: their users, their ACLs and their quotas. */
public record AccessPolicy(
        HttpLogin login,
        Accounts accounts,
        LoginSessions sessions,
        Authorizer authorizer,
        AuditLog audit,
        Quotas quotas) {}
