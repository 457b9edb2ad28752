package io.millrace.coordinator.acl;

/** The resources that an ACL is about: one by name, all that start with a prefix, or with the literal name * all. */
public record ResourcePattern(ResourceType type, String name, boolean prefixed) {
    public static final String WILDCARD = "*";

    public boolean covers(String resourceName) {
        return prefixed ? resourceName.startsWith(name) : name.equals(resourceName) || name.equals(WILDCARD);
    }
}
